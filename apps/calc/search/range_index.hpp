#pragma once

#include "calc/search/match_tree.hpp"
#include "calc/search/sorted_cells.hpp"

namespace calc {

/// Where a range lies, inside a kernel.
struct area {
  i64 top;
  i64 left;
  i64 height;
  i64 width;
  /// The error that came instead of a window, or 0. The area is then any inside the window's bounds.
  i64 fault{};
};

/// What spares ranges of one shape from being walked for each row. Its *places* are the cells of the first range in
/// some of the sheet's rows, counted row by row. A range's rows beyond those are empty.
struct range_index {
  /// The places for which `next_of_kind` has one entry.
  static constexpr std::int64_t block = 16;

  /// Inside a kernel.
  [[nodiscard]] key_span places_in(const area& range) const {
    return {clamp(range.top - rows.first, 0, rows.size()) * width,
            clamp(range.top + range.height - rows.first, 0, rows.size()) * width - 1};
  }

  row_span rows;
  std::int64_t width = 1;
  /// For criteria, and for lookups in keys of any order.
  std::optional<match_tree> tree{};
  /// A fold's summary for each node of the tree, unless the cells that it takes are not known yet.
  std::vector<std::int64_t> summaries{};
  /// For lookups in sorted keys: from each block on, the first place with a number, with TRUE or FALSE, and with a
  /// text.
  std::vector<std::int32_t> next_of_kind{};
  /// For ranks and percentiles, and for counts by one inequality in a range that moves.
  std::optional<sorted_cells> order{};
};

/// A call's share in an index.
struct index_use {
  std::shared_ptr<const range_index> index;
  /// The tree's axis for each criterion. None for one that all its entries meet.
  std::vector<std::optional<std::size_t>> axes;
};

}  // namespace calc
