#pragma once

#include <vector>

#include "analysis/affine.hpp"
#include "ir/function.hpp"

namespace yoke::ir {

/// Bounds on each integer result that hold in every launch and in every lane, on or off. They let the SIMD code compute
/// most indices in 32 bits. The function has been legalized.
std::vector<value_range> find_value_ranges(const function& kernel);

}  // namespace yoke::ir
