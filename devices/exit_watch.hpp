#pragma once

// Compilers and drivers make static objects as they go, and exit() destroys those before the user's older globals. Work
// in the background must end before that, and a launch from such a global's destructor must stay away from them.

namespace yoke::devices {

/// Lives around anything that may make such objects.
class exit_watch {
 public:
  exit_watch() = default;
  ~exit_watch();
  exit_watch(const exit_watch&) = delete;
  exit_watch& operator=(const exit_watch&) = delete;
};

/// `settle` is then called when the process begins to exit, while drivers still work, and perhaps again later. It is
/// not called in the child of a fork, which has none of the threads.
void before_exit(void (*settle)());

/// Whether `settle` has been called, so that nothing new should start in the background.
bool process_is_closing();

/// Whether the static objects may be gone.
bool process_is_exiting();

}  // namespace yoke::devices
