#pragma once

#include <vector>

#include "device.hpp"

namespace yoke::devices {

struct opencl_devices {
  std::vector<std::unique_ptr<device>> devices;  ///< "opencl:0", "opencl:1", ... in the ICD loader's order.
  std::vector<std::string> notes;                ///< Platforms that gave no device.
};

/// The first call loads every OpenCL driver, which is slow. It finds nothing if there is none, and never fails.
const opencl_devices& discover_opencl();

/// Whether that call would return at once.
bool opencl_is_discovered();

}  // namespace yoke::devices
