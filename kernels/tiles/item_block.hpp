#pragma once

#include "tiles/tile_builder.hpp"
#include "tiles/variation.hpp"

namespace yoke::ir {

/// Writes the code of one worker's items, which go through the kernel in step. What several have in common is computed
/// once. An item that is not the worker's to run stands in for one in the box: it computes as that one does, but has no
/// effect.
class item_block {
 public:
  /// A row or a column of the block.
  struct line {
    id index = none;
    id is_inside = none;  ///< None if it always is.
  };
  struct item {
    std::size_t row = 0;
    std::size_t column = 0;
    point_ids indices{};
    id is_inside = none;
    std::vector<id> renamed{};
  };

  /// With more than one item, the kernel has no private array. If `is_whole` is given, accesses get a second version
  /// for where that holds, which takes all items to be inside.
  item_block(tile_builder& out, const function& kernel, const outline& shape, const tile_variation& varies, id plane,
             std::span<const line> rows, std::span<const line> columns, id is_whole = none);

  /// Adds an instruction, or all of a construct in which the items part. Returns the last instruction that it took.
  id copy(id at);
  /// Gives an instruction's result to all items, with one call of `make` for each that differs.
  void define(id at, support::function_ref<id(const item&)> make);

  [[nodiscard]] std::vector<item>& items() { return items_; }

 private:
  id copy_for(const item& own, id at);
  void copy_apart(item& own, id construct);
  /// Adds an access for each item that is inside.
  void copy_where_inside(id at);
  id access_if_inside(const item& own, id at);

  tile_builder& out_;
  const function& kernel_;
  const outline& shape_;
  const tile_variation& varies_;
  const std::size_t columns_;
  const id is_whole_;
  std::vector<item> items_;
};

}  // namespace yoke::ir
