#pragma once

#include "opencl/opencl_module.hpp"

namespace yoke::devices::opencl {

/// A new context on the target's device. Throws driver_error.
std::unique_ptr<driver> connect_to(target device);

}  // namespace yoke::devices::opencl
