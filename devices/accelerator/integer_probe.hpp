#pragma once

// Whether a driver's compiler gets integers right. It may crash over these kernels, so see probe_process.hpp.

#include <string>

#include "device.hpp"

namespace yoke::devices {

/// What the first kernel computes whose results are not the interpreter's, or nothing. Throws device_error.
std::string find_wrong_integers(device& target);

/// Builds and runs a small kernel that no cache has. False if its results are wrong. Throws device_error.
bool runs_new_kernel(device& target);

}  // namespace yoke::devices
