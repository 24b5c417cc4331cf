#pragma once

// How far an integer moves from one item, or from one pass of a loop, to the next.

#include <optional>
#include <vector>

#include "ir/outline.hpp"

namespace yoke::ir {

/// Modulo 2^32. Empty if it is not a small constant.
using index_step = std::optional<std::int64_t>;

/// By instruction. A variable is taken to keep the step that it starts with, so only a result that depends on none has
/// a step that is certain.
std::vector<index_step> steps_along(const function& kernel, unsigned dimension);

/// For each result in a loop, along the innermost loop around it.
std::vector<index_step> steps_in_loops(const function& kernel, const outline& shape);

}  // namespace yoke::ir
