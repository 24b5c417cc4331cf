#pragma once

// What a reduction needs to know of an operator of the user's.

#include "algorithms/item_function.hpp"

namespace yoke::runtime {

/// Throws usage_error if `combine` shows, on a few values, that `identity` is none or that it is not associative.
/// Returns whether its formula is the same with the operands exchanged. If that is not evident, it may still commute.
bool examine_operator(const item_function& combine, std::span<const detail::operand> identity,
                      const ir::origin& source);

}  // namespace yoke::runtime
