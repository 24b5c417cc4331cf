#pragma once

// Which loads a group brings into local memory, some passes of their loop at a time.

#include <map>

#include "tiles/rising_loops.hpp"
#include "tiles/tiling.hpp"
#include "tiles/variation.hpp"

namespace yoke::ir {

/// Any worker can work out its index for any item and pass: that is a formula of the item's indices, the loop's
/// counter, loads of arrays that nothing writes, and results before the loop that all items have in common.
struct staged_load {
  id at = none;
  /// The elements for each pass: one, or one for each of the tile's rows or columns.
  std::int64_t width = 1;
  /// Successive passes read neighbouring elements, so neighbouring workers fetch those.
  bool runs_along_loop = false;

  /// In local memory, from one pass's elements to the next's. The gap puts those that are stored at once in different
  /// banks, and keeps wide loads aligned.
  [[nodiscard]] std::int64_t pitch() const { return runs_along_loop && width > 1 ? width + 4 : width; }
};

struct staged_loop {
  rising_loop counting;
  std::int64_t depth = 1;  ///< The passes that are staged at a time: a power of two.
  std::vector<staged_load> loads{};
};

/// By loop. All items go through each of them in step, and none is within another.
std::map<id, staged_loop> find_staged_loops(const function& kernel, const outline& shape, const tile_variation& varies,
                                            const tiling& how);

}  // namespace yoke::ir
