#pragma once

#include <span>

#include "ir/launch.hpp"

namespace yoke::ir {

/// A box whose items do, in row-major order, just what those of `items` do, and whose rows are as long as can be. A
/// kernel that uses its indices only in `3 * row + column` runs alike on n rows of 3 columns and on one row of 3 n.
///
/// The new rows may be longer than a view2's, so the launch must need no guards.
box with_rows_joined(const function& kernel, std::span<const std::uint64_t> values, box items);

}  // namespace yoke::ir
