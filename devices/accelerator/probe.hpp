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
  bool is_unavailable = false;  ///< It gave no context, and `why_unsound` says no more than why.

  /// Empty if the device is exact in all of `used`.
  [[nodiscard]] std::string why_inexact(const ir::float_operations& used = ir::float_operations().set()) const;
};

/// From an earlier probe of the same device and driver.
std::optional<probe_result> recall_probe(const accelerator& target);

/// In a process of its own, if that can have the device. One that no other process finds is probed only for its
/// floating point.
probe_result run_probe(accelerator& target);

}  // namespace yoke::devices
