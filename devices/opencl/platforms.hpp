#pragma once

#include "opencl/bindings.hpp"

namespace yoke::devices::opencl {

/// Loads the drivers: those of the ICD loader, and then NVIDIA's if its library is there and the loader does not know
/// of it, as in many containers. What went wrong is added to `notes`.
std::vector<cl::Platform> load_platforms(std::vector<std::string>& notes);

bool is_nvidias(const cl::Platform& driver);

}  // namespace yoke::devices::opencl
