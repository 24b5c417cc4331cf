#pragma once

#include "execution/guarded_copies.hpp"

namespace yoke::runtime {

/// YOKE_CHECK for the arrays of a user's OpenCL C that are yoke::disjoint. Throws race_error if it matters to either
/// set of items whether the other has written them before.
void check_disjoint_claims(const ir::function& kernel, const launch& call, const guarded_copies& copies,
                           const std::array<ir::interval_set, 2>& items);

}  // namespace yoke::runtime
