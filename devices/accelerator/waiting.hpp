#pragma once

#include "accelerator/backend.hpp"

namespace yoke::devices {

/// What a waiting thread knows, and may do.
struct wait_hint {
  /// When the command should end, if that is known. A good guess saves wakings, and a bad one costs little.
  support::clock::time_point expected{};
  /// No other device works on the launch, so nobody needs this thread's core.
  bool is_alone = true;
};

/// Waits for commands without a driver's callbacks, which may come late, and without its own wait, which may spin. It
/// sleeps and looks, and spins only for the last moments of a launch that has the machine to itself.
class waiter {
 public:
  waiter(driver& context, const driver_traits& traits, bool runs_on_host_cores)
      : driver_(context), waits_asleep_(traits.waits_asleep), runs_on_host_cores_(runs_on_host_cores) {}

  /// With the effect of driver::wait.
  [[nodiscard]] fence_status operator()(const fence& end, const wait_hint& hint = {}) const;
  /// As above, and throws the command's failure.
  void require(const fence& end, const wait_hint& hint = {}) const;

 private:
  driver& driver_;
  bool waits_asleep_;
  bool runs_on_host_cores_;
};

}  // namespace yoke::devices
