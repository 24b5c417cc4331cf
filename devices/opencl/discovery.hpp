#pragma once

#include "accelerator/backend.hpp"

namespace yoke::devices {

/// The devices of every OpenCL platform, in the ICD loader's order.
backend opencl_backend();

}  // namespace yoke::devices
