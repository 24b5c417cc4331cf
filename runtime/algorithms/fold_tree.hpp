#pragma once

// A reduction is a fixed tree of folds. The values are laid out in short rows, and a tile is some rows. A team folds
// one tile: each member folds a column in a register, so neighbours read neighbouring elements, and the first member
// folds what they leave in the team's memory. The next level folds the tiles' results in the same way.
//
// That takes values out of their order. For an operator that may not commute, a member's values are neighbours instead.

#include "algorithms/fold_operator.hpp"
#include "ir/tiled_items.hpp"

namespace yoke::runtime {

/// Of the first level, for that many values.
std::int32_t rows_per_tile(std::int64_t values);
/// Of the others.
inline constexpr std::int32_t upper_rows = 64;

inline constexpr std::int32_t most_tile_columns = 64;

/// One level of the tree, for several operators at once. The values that do not fill a row are a tile of their own.
struct fold_level {
  fold_level(std::span<const fold_operator> folds, std::int64_t values, std::int32_t tile_rows);

  [[nodiscard]] std::int64_t tile_size() const { return std::int64_t{rows} * columns; }
  [[nodiscard]] ir::fold_tiling tiling() const { return {tile_size(), is_in_order ? 1 : columns}; }
  /// At least one.
  [[nodiscard]] std::int64_t tiles() const { return tiling().tiles(count); }
  /// A tile's result has each operator's leaves, and after those of an argmin or argmax its position in the level.
  [[nodiscard]] leaves result_types() const;

  std::span<const fold_operator> operators;
  std::int64_t count;
  std::int32_t rows;
  std::int32_t columns = most_tile_columns;  ///< As many as four of the widest vector registers hold.
  bool is_in_order = false;
};

}  // namespace yoke::runtime
