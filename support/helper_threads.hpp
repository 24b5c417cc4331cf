#pragma once

// Yoke's own threads, which drive devices, compile in the background and run asynchronous launches. They mostly sleep,
// so they are not oneTBB's, whose threads stand for cores and spin while they wait.

#include <functional>

namespace yoke::support {

/// Starts `work`, which must not throw, on an idle helper or a new one. Throws std::system_error if there can be none.
void run_on_helper(std::function<void()> work);

}  // namespace yoke::support
