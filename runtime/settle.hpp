#pragma once

namespace yoke::runtime {

/// From now on the process's exit first waits for asynchronous launches and for a build in the background, brings
/// buffers home for the destructors of globals, and saves what was learned.
void settle_at_exit();

}  // namespace yoke::runtime
