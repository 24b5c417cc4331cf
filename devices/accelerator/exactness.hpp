#pragma once

// Which floating-point operations give the interpreter's bits on a device. A driver's flags are no guide: they err in
// both directions. So a probe runs hard cases of each operation, and its answer is kept on disk for each driver.

#include <optional>
#include <string>

#include "analysis/float_operations.hpp"
#include "device.hpp"

namespace yoke::devices {

struct probe_result {
  ir::float_operations inexact{};
  std::string failure{};  ///< Why the probe could not run. Every operation then counts as inexact.

  /// Empty if the device is exact in all of `used`.
  [[nodiscard]] std::string why_inexact(const ir::float_operations& used = ir::float_operations().set()) const;
};

/// From an earlier probe of the same device and driver.
std::optional<probe_result> recall_probe(const device& target);

probe_result run_probe(device& target);

}  // namespace yoke::devices
