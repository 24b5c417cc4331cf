#pragma once

// Which floating-point operations give the interpreter's bits on a device. A driver's flags are no guide: they err in
// both directions. So a probe runs hard cases of each operation.

#include "analysis/float_operations.hpp"
#include "device.hpp"

namespace yoke::devices {

/// Throws device_error.
ir::float_operations find_inexact(device& target);

}  // namespace yoke::devices
