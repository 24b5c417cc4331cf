#pragma once

// The program's signal handlers stay its own. Drivers that embed LLVM install handlers when they start or compile, and
// PoCL installs one that skips any integer division by zero, the program's too.

#include <csignal>
#include <cstdint>

namespace yoke::devices {

/// Lives around calls of a driver, on one thread. It puts back that thread's alternate stack, and each handler that a
/// driver has replaced. One that the program installs meanwhile stays.
class signal_guard {
 public:
  enum class around : std::uint8_t {
    /// It leaves the real-time signals out, to be cheaper.
    launch,
    /// Starting, connecting and building, which go on beside the program. Handlers are put back every millisecond, and
    /// a write beyond the limit on file size fails without a signal, also on the threads that the driver starts.
    set_up,
  };

  explicit signal_guard(around what = around::launch);
  ~signal_guard();
  signal_guard(const signal_guard&) = delete;
  signal_guard& operator=(const signal_guard&) = delete;

 private:
  around what_;
  stack_t stack_{};
  sigset_t blocked_{};
};

/// For the end of a launch, so that it does not return to handlers of a driver that is being set up in the background.
/// Without such a driver it costs nothing.
void mend_signals();

/// Lives around a launch of a user's OpenCL C, in which an integer division by zero must not trap. A SIGFPE from a
/// driver's code goes to the handler that the driver had installed, if any, and every other one to the program's.
class division_guard {
 public:
  division_guard();
  ~division_guard();
  division_guard(const division_guard&) = delete;
  division_guard& operator=(const division_guard&) = delete;
};

}  // namespace yoke::devices
