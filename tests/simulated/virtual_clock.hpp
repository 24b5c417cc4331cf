#pragma once

// A program that links this gets a virtual std::chrono::steady_clock, and so does Yoke inside it. The clock runs while
// the host works, and stands still while a simulated device's work is really carried out.

#include "clock.hpp"
#include "function_ref.hpp"

namespace yoke::testing {

/// Stops the clock for as long as it lives. Other threads wait when they read it, so this is also the simulation's
/// lock. It may be nested.
class stopped_clock {
 public:
  stopped_clock();
  ~stopped_clock();
  stopped_clock(const stopped_clock&) = delete;
  stopped_clock& operator=(const stopped_clock&) = delete;

  /// Whether the calling thread has one.
  static bool is_held();

  /// These two are for a thread that has one.
  static void advance(double seconds);
  /// Other threads may be in the middle of their own work during a long job. That must not be free, so the clock
  /// advances by the most processor time that one of them used.
  static void run_long_job(support::function_ref<void()> job);
};

/// From now on, the host seems this many times as fast as it is.
void set_host_speed(double factor);

/// Returns when the clock has reached that time. The caller must not have stopped it.
void pass_time_until(support::clock::time_point end);

}  // namespace yoke::testing
