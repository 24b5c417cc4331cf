#pragma once

#include "cuda/context.hpp"

namespace yoke::devices::cuda {

/// New streams in the card's primary context. Throws driver_error.
std::unique_ptr<driver> connect_to(const card& target);

}  // namespace yoke::devices::cuda
