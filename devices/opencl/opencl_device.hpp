#pragma once

#include <CL/opencl.hpp>

#include "device.hpp"

namespace yoke::devices {

/// opencl:`position`. It connects when it is first used.
std::unique_ptr<device> make_opencl_device(cl::Device handle, device_info info, std::size_t position);

}  // namespace yoke::devices
