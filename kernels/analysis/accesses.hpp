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
  /// If it is certain, the items that touch the two ends of `bounds`. Otherwise a guess at those.
  point lowest_item{};
  point highest_item{};
  /// The elements are within the array and, in a matrix, within their row.
  bool is_inside = false;
  /// An item touches Σ step × its index + one of `offsets`.
  std::array<wide, dimensions> steps{};
  value_range offsets{};
  /// detailed_accesses::by_colour says more exactly what the instruction touches.
  bool has_colours = false;
};

/// The accesses that a box of items may make, given the launch's values, loop bounds and guards. No access is missed.
std::vector<access> find_accesses(const function& kernel, const outline& shape, const bindings& bound,
                                  const box& items);

/// The accesses to a launch's arrays, as closely as they can be had. One instruction may have several entries.
struct detailed_accesses {
  /// An index that wraps round has a piece for each side, and one that runs along rows has pieces for its two ends.
  std::vector<access> pieces;
  /// For arrays that change in place: only the elements of the right colour, if an access has one. Of each, only `at`,
  /// `first`, `axes` and `bounds` have a meaning.
  std::vector<access> by_colour;
};

/// As find_accesses, for regions. `is_inside` is not worked out.
detailed_accesses find_detailed_accesses(const function& kernel, const outline& shape, const bindings& bound,
                                         const box& items);

}  // namespace yoke::ir
