#pragma once

// A kernel whose items are tiles, each of which runs many items of another kernel, as in a reduction. The way that it
// walks through a box of those is made to be fast, and no analysis could follow it. So the other kernel comes along,
// and the regions of some tiles are those of its items in them.

#include "ir/launch.hpp"
#include "ir/outline.hpp"

namespace yoke::ir {

/// How positions are divided into tiles. Those that do not fill a row are a last tile of their own.
struct fold_tiling {
  std::int64_t tile_size = 1;  ///< Whole rows.
  std::int64_t row_length = 1;

  [[nodiscard]] std::int64_t in_whole_rows(std::int64_t count) const { return count - count % row_length; }

  /// At least one.
  [[nodiscard]] std::int64_t tiles(std::int64_t count) const {
    const std::int64_t whole = in_whole_rows(count);
    return whole == 0 ? 1 : (whole - 1) / tile_size + (whole == count ? 1 : 2);
  }

  /// The position at which a tile starts, and `count` for the one after the last.
  [[nodiscard]] std::int64_t start_of(std::int64_t tile, std::int64_t count) const {
    if (tile == tiles(count)) return count;
    return static_cast<std::int64_t>(std::min<wide>(wide{tile} * tile_size, in_whole_rows(count)));
  }
};

struct tiled_items {
  tiled_items(function of_items, fold_tiling how, std::size_t own_arrays)
      : kernel(std::move(of_items)), shape(kernel), tiles(how), arrays(own_arrays) {}

  /// The launch's values hold the box of the items from this slot on: each dimension's first index, and then its
  /// extent.
  static constexpr std::size_t box_slot = dimensions;

  [[nodiscard]] static box box_in(std::span<const std::uint64_t> values) {
    box items;
    for (unsigned d = 0; d < dimensions; ++d) {
      const auto numbers = values.subspan(box_slot + std::size_t{2} * d, 2);
      items.first[d] = static_cast<std::int64_t>(numbers[0]);
      items.last[d] = static_cast<std::int64_t>(numbers[0] + numbers[1]);
    }
    return items;
  }

  /// What one of those items does. It takes the launch's values and arrays, and has no guards.
  const function kernel;
  const outline shape;
  const fold_tiling tiles;
  /// So many of the launch's arrays, from the first, are touched by those items alone.
  const std::size_t arrays;
};

}  // namespace yoke::ir
