#pragma once

// Compilers and drivers make static objects as they go, and exit() destroys those before the user's older globals. A
// launch from such a global's destructor must stay away from them.

namespace yoke::devices {

/// Call after anything that may have made such objects.
void watch_for_exit();

/// Whether they may be gone.
bool process_is_exiting();

}  // namespace yoke::devices
