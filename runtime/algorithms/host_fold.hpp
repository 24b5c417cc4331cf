#pragma once

// A reduction's tree in plain C++, for a plain operator and so few values that a launch would take longer.

#include "algorithms/fold_tree.hpp"

namespace yoke::runtime {

/// Folds the `values` of one of the operator's leaves as that level would, and the results on up to the root. It
/// overwrites them. The index is a position among them. A sum of integers has the low 64 bits, and for their mean it is
/// a double.
detail::folded fold_to_root(const fold_operator& op, std::size_t leaf, const fold_level& level,
                            const detail::memory& values);

}  // namespace yoke::runtime
