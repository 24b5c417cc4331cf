#pragma once

// How values and control differ between the items of a tile, which lies within one plane.

#include <vector>

#include "ir/outline.hpp"

namespace yoke::ir {

/// A set of these bits. With none, all items have the same value.
using variation = std::uint8_t;
inline constexpr variation by_row = 1;
inline constexpr variation by_column = 2;
/// It may depend on an item's effects or its own control, so an item beyond the box may get a value that none inside
/// does.
inline constexpr variation by_history = 4 | by_row | by_column;

struct tile_variation {
  /// Of each result, variable, set and access.
  std::vector<variation> of;
  /// For a construct: whether each item goes through it by itself. Those within such a one are too.
  std::vector<bool> is_apart;
};

/// The kernel has no `finish`.
tile_variation find_variation(const function& kernel, const outline& shape);

}  // namespace yoke::ir
