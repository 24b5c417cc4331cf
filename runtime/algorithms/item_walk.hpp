#pragma once

// Inside a kernel: from a position in a box, in row-major order, to its item's indices and on to later ones. Only the
// start takes a division.

#include "algorithms/kept_kernel.hpp"

namespace yoke::runtime {

/// A box among a kept kernel's inputs. One kernel serves all boxes in which the same dimensions have several indices.
class traced_box {
 public:
  /// Declares it, as ir::tiled_items expects of a launch's first inputs.
  void declare(launch_inputs& inputs, const ir::named_items& items);

  /// The dimensions with several indices, or else the last. A *row* runs along the first of these axes.
  [[nodiscard]] unsigned axes() const { return axes_; }
  [[nodiscard]] std::int64_t row_length() const { return row_length_; }

 private:
  friend class item_cursor;

  unsigned rank_ = 1;
  unsigned axes_ = 0;
  std::int64_t row_length_ = 1;
  std::array<unsigned, ir::dimensions> dimension_of_{};  ///< By axis.
  std::array<detail::operand, ir::dimensions> firsts_;   ///< By dimension, like the next two.
  std::array<detail::operand, ir::dimensions> extents_;
  std::array<detail::operand, ir::dimensions> reciprocals_;
};

/// Variables that hold a place in a box. A copy has variables of its own.
class item_cursor {
 public:
  static constexpr std::int32_t longest_leap = 64;

  item_cursor(const traced_box& items, const i64& position);

  /// The indices of the item `offset` further along the row, which must be that long.
  [[nodiscard]] leaves indices(const i64& offset = 0) const;
  /// The items from here to the row's end, and those before here in it.
  [[nodiscard]] i64 left_in_row() const { return extent(0) - places_[0]; }
  [[nodiscard]] const i64& place_in_row() const { return places_[0]; }

  /// Moves on by at most a row's length.
  void step(const i64& count);
  /// Moves on by at most `longest_leap`, over any number of rows, and with no branch.
  void leap(const i32& count);
  /// Keeps the position, but counts it from the next row's start. So the place in the row may be negative.
  void enter_next_row();

 private:
  [[nodiscard]] i64 extent(unsigned axis) const { return i64(items_.extents_[items_.dimension_of_[axis]]); }

  const traced_box& items_;
  std::vector<i64> places_;  ///< By axis, from 0.
};

}  // namespace yoke::runtime
