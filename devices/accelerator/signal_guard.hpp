#pragma once

namespace yoke::devices {

/// Drivers that embed LLVM install handlers for SIGINT and its kin when they compile, which swallow or delay the
/// signal. When the last guard ends, those that a driver replaced since the first began are put back.
class signal_guard {
 public:
  signal_guard();
  ~signal_guard();
  signal_guard(const signal_guard&) = delete;
  signal_guard& operator=(const signal_guard&) = delete;
};

}  // namespace yoke::devices
