#pragma once

#include <vector>

#include "ir/function.hpp"

namespace yoke::ir {

/// An index as a formula plus a small constant. Two indices of one formula differ by their offsets in every launch, as
/// long as one of them is inside an array: x[3 * j] and x[3 * j + 2] do.
struct index_offset {
  std::uint32_t formula = 0;
  std::int64_t offset = 0;
};

/// By instruction, for the accesses.
std::vector<index_offset> find_index_offsets(const function& kernel);

}  // namespace yoke::ir
