#pragma once

// How far a device can be trusted. Its probes' answer is kept on disk for each driver.

#include <optional>
#include <string>

#include "analysis/float_operations.hpp"

namespace yoke::devices {

class accelerator;

struct probe_result {
  ir::float_operations inexact{};
  std::string failure{};  ///< Why its floating point could not be probed. Every operation then counts as inexact.
  /// Why no kernel should run there unless the user asks for that very device, or nothing.
  std::string why_unsound{};

  /// Empty if the device is exact in all of `used`.
  [[nodiscard]] std::string why_inexact(const ir::float_operations& used = ir::float_operations().set()) const;
};

/// From an earlier probe of the same device and driver.
std::optional<probe_result> recall_probe(const accelerator& target);

/// In a process of its own, if the device's back end is built in. Any other exists only in this process, where just its
/// floating point is probed.
probe_result run_probe(accelerator& target);

}  // namespace yoke::devices
