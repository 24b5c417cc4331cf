#pragma once

#include <vector>

#include "analysis/affine.hpp"
#include "ir/launch.hpp"
#include "ir/outline.hpp"

namespace yoke::ir {

/// The elements that one load or store may touch: those `first` + Σ stride × [0, count) that lie within `bounds`.
struct access {
  struct axis {
    wide stride;
    wide count;
  };

  id at = none;
  wide first = 0;
  std::vector<axis> axes{};
  value_range bounds{};
  /// Every one of those elements is touched: by this instruction or, for a store, by another on the other paths.
  bool certain = false;
  /// If it is certain, the items that touch the two ends of `bounds`.
  point lowest_item{};
  point highest_item{};
};

/// The accesses that a box of items may make, given the launch's values, loop bounds and guards. No access is missed.
std::vector<access> find_accesses(const function& kernel, const outline& shape, const bindings& bound,
                                  const box& items);

/// Throws bounds_error if an access is certain to fall outside its array.
void refuse_out_of_bounds(const function& kernel, const outline& shape, const bindings& bound, const box& items,
                          const origin& source);

}  // namespace yoke::ir
