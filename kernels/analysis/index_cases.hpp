#pragma once

// An index with remainders and selections is affine piece by piece: (i + 1) % n is i + 1 for most items, and 0 for the
// last. One range for all the pieces would hold the whole array.

#include "analysis/symbolic_values.hpp"
#include "function_ref.hpp"

namespace yoke::ir {

/// Which cases are worth their time.
enum class splitting : std::uint8_t {
  /// Those that leave out elements in the middle of the index's range. That is enough for an array that is only read.
  at_gaps,
  /// Also the two partial rows at the ends of i / w * pitch + i % w, so that neighbouring chunks do not overlap.
  everywhere,
  /// Also each combination of odd and even indices, or the like, in which the path's colour tests pass.
  by_colour,
};

/// Calls `visit(form, facts)` for each of a bounded number of cases. Whenever an item gets to the access, the facts of
/// one case hold, and its form equals `index`.
void for_each_case(symbolic_values& values, const affine& index, const path_facts& path, splitting how,
                   support::function_ref<void(const affine&, const path_facts&)> visit);

}  // namespace yoke::ir
