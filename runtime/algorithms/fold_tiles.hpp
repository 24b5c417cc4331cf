#pragma once

// The launches of a reduction.

#include <variant>

#include "algorithms/fold_tree.hpp"

namespace yoke::runtime {

struct fold_job {
  const fold_level& level;
  /// Of an item's indices: the leaves of all the operators' values.
  const item_function& values;
  /// The level's values are those of these items, in row-major order.
  users_checks users;
  /// Where each tile's result goes: an array, or a function of its leaves.
  std::variant<const tile_values*, const item_function*> results;
};

report fold_tiles(const fold_job& job, range tiles, const options& settings, detail::site where);

/// Stores the value of each of those items at its position.
void store_values(const item_function& values, const launch_request& items, const tile_values& into);

/// Checks a function of indices as a launch over `items` would: throws if it is certain to leave an array, or to race.
/// Appends the arrays in which it is not proved to stay to `in_doubt`. Returns items that do the same in the same
/// order, in rows that are as long as can be.
ir::named_items examine_items(const item_function& values, launch& items, std::vector<detail::memory>& in_doubt);

/// Calls `fold`, which reduces those values. In a batch, they may first have taken on the work of the launches before.
void fold_with_batch(item_function& values, launch& items, support::function_ref<void()> fold);

}  // namespace yoke::runtime
