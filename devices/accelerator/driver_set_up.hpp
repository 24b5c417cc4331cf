#pragma once

// What surrounds each call that may load a driver, start its threads or run its compiler, and when no driver may be
// called any more.

#include "accelerator/signal_guard.hpp"
#include "ir/float_mode.hpp"
#include "process_hooks.hpp"

namespace yoke::devices {

/// Lives around such a call.
class driver_set_up {
 public:
  driver_set_up();

 private:
  support::exit_watch watch_;
  signal_guard signals_{signal_guard::around::set_up};
  ir::standard_float_mode mode_;  ///< The threads that drivers start inherit it.
};

/// Whether this process was forked from one that had loaded drivers. Their threads and their devices are not its own.
bool drivers_are_inherited();
inline constexpr const char* why_inherited = "this process was forked after its parent had loaded the drivers";

/// Whether they are inherited, or may be gone since the process is exiting. Their objects are then not even released.
inline bool drivers_are_out_of_reach() { return drivers_are_inherited() || support::process_is_exiting(); }

}  // namespace yoke::devices
