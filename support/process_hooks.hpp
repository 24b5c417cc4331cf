#pragma once

// What Yoke does when the process exits or forks.
//
// Compilers and drivers make static objects as they go, and exit() destroys those before the user's older globals. Work
// in the background must end before that, and a launch from such a global's destructor must stay away from them.

#include <cstdint>

#include "fork_gate.hpp"

namespace yoke::support {

/// Lives around anything that may make such objects. A compiler holds locks of its own, so it delays forks too.
class exit_watch {
 public:
  exit_watch() = default;
  ~exit_watch();
  exit_watch(const exit_watch&) = delete;
  exit_watch& operator=(const exit_watch&) = delete;

 private:
  fork_delay no_fork_;
};

/// The steps of Yoke's shutdown, in their order.
enum class shutdown_step : std::uint8_t {
  finish_batches,
  finish_launches,
  finish_build,
  fetch_buffers,
  save_rates,
  save_program
};

/// `hook` is called when the process begins to exit, and perhaps again later. Drivers still work then, but only on
/// other threads: the exiting one has lost its thread-local objects. A step has one hook, so it is cheap to register it
/// again. The child of a fork calls only those that it registers itself.
void at_shutdown(shutdown_step step, void (*hook)());

/// `hook` is called in the child of each later fork, after the hooks that were registered before it.
void after_fork(void (*hook)());

/// Whether this process is the child of a fork.
bool process_is_forked();

/// Whether the shutdown has begun, so that nothing new should start in the background.
bool process_is_closing();

/// Whether the static objects may be gone.
bool process_is_exiting();

}  // namespace yoke::support
