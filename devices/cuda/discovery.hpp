#pragma once

#include "accelerator/backend.hpp"

namespace yoke::devices {

/// The cards that NVIDIA's driver shows, in its order.
backend cuda_backend();

}  // namespace yoke::devices
