// The shapes and positions of view2 and view3.

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <yoke/view3.hpp>

#include "ir/types.hpp"

namespace yoke::detail {

std::size_t matrix_extent(std::size_t available, std::int64_t rows, std::int64_t cols, std::int64_t pitch, site where) {
  if (rows < 0 || cols < 0) refuse(where, "the view2's rows or columns are negative, or have wrapped.\nCheck them.");
  if (pitch < cols) {
    refuse(where, fmt::format("the view2's pitch of {} is less than its {} columns.\nThe pitch is the number of "
                              "elements from the start of one row to the start of the next.",
                              pitch, cols)
                      .c_str());
  }
  const ir::wide extent = rows == 0 || cols == 0 ? 0 : ir::wide{rows - 1} * pitch + cols;
  if (extent > available) {
    refuse(where, fmt::format("{} rows of {} columns with a pitch of {} need {} elements, and there are {}.\nCheck the "
                              "view2's shape.",
                              rows, cols, pitch, extent, available)
                      .c_str());
  }
  return static_cast<std::size_t>(extent);
}

subscript matrix_position(const subscript& row, const subscript& col, operand pitch, operand cols) {
  subscript position = col;
  const operand flat = record(op::add, scalar::i64, record(op::multiply, scalar::i64, row.index, pitch), col.index);
  position.index = record(op::column, scalar::i64, flat, col.index, cols);
  return position;
}

std::int64_t grid::reach() const {
  if (std::ranges::min(extents) <= 0) return 0;
  constexpr ir::wide most = std::numeric_limits<std::int64_t>::max();
  ir::wide sum = 1;
  for (std::size_t d = 0; d < extents.size(); ++d)
    sum += std::clamp(ir::wide{extents[d] - 1} * strides[d], -most, most);
  return static_cast<std::int64_t>(std::clamp<ir::wide>(sum, 0, most));
}

std::int64_t plane_size(std::int64_t rows, std::int64_t pitch) {
  return static_cast<std::int64_t>(
      std::clamp(ir::wide{rows} * pitch, ir::lowest_of(scalar::i64), ir::highest_of(scalar::i64)));
}

std::size_t volume_extent(std::size_t available, const grid& shape, site where) {
  const auto [planes, rows, cols] = shape.extents;
  const std::int64_t plane_pitch = shape.strides[0];
  const std::int64_t pitch = shape.strides[1];
  const auto fail = [&](const std::string& text) { refuse(where, text.c_str()); };
  if (planes < 0 || rows < 0 || cols < 0)
    fail("the view3's planes, rows or columns are negative, or have wrapped.\nCheck them.");
  if (pitch < cols) {
    fail(
        fmt::format("the view3's pitch of {} is less than its {} columns.\nThe pitch is the number of elements from "
                    "the start of one row to the start of the next.",
                    pitch, cols));
  }
  if (const std::int64_t plane = grid{{1, rows, cols}, shape.strides}.reach(); plane_pitch < plane) {
    fail(
        fmt::format("the view3's plane pitch of {} is less than the {} elements that a plane reaches over.\nIt is the "
                    "number of elements from the start of one plane to the start of the next.",
                    plane_pitch, plane));
  }
  const auto extent = static_cast<std::size_t>(shape.reach());
  if (extent > available) {
    fail(
        fmt::format("{} planes of {} rows of {} columns with pitches of {} and {} need {} elements, and there are "
                    "{}.\nCheck the view3's shape.",
                    planes, rows, cols, pitch, plane_pitch, extent, available));
  }
  return extent;
}

// An access has room for one check. That gets the first index that is outside its extent, or else the last.
operand position_in(std::span<const dimension> dimensions) {
  const auto is = [](operand value, std::uint64_t bits) { return value.trace == 0 && value.payload == bits; };
  std::optional<operand> position;
  std::optional<dimension> checked;
  for (const dimension& next : dimensions) {
    const operand term = is(next.step, 1) ? next.index : record(op::multiply, scalar::i64, next.index, next.step);
    position = position ? record(op::add, scalar::i64, *position, term) : term;
    if (next.index.trace == 0 && next.extent.trace == 0 && next.index.payload < next.extent.payload) continue;
    if (!checked) {
      checked = next;
      continue;
    }
    const operand from_start = record(op::less_equal, scalar::i64, operand_of(0), checked->index);
    const operand is_inside = record(op::logical_and, scalar::boolean, from_start,
                                     record(op::less, scalar::i64, checked->index, checked->extent));
    checked->index = record(op::select, scalar::i64, is_inside, next.index, checked->index);
    checked->extent = record(op::select, scalar::i64, is_inside, next.extent, checked->extent);
  }
  return checked ? record(op::column, scalar::i64, *position, checked->index, checked->extent) : *position;
}

subscript volume_position(const subscript& plane, const subscript& row, const subscript& col,
                          const std::array<operand, 5>& shape) {
  const auto& [planes, rows, cols, pitch, plane_pitch] = shape;
  subscript position = col;
  position.index = position_in(std::array<dimension, 3>{
      {{plane.index, planes, plane_pitch}, {row.index, rows, pitch}, {col.index, cols, operand_of(1)}}});
  return position;
}

grid row_major(grid shape, site where) {
  const bool is_empty = shape.reach() == 0;
  std::int64_t inner = 1;  // What a step along the dimension must pass over.
  for (std::size_t d = shape.extents.size(); d-- > 0;) {
    // Such a stride is never used, so it may be anything.
    if (shape.extents[d] == 1 || is_empty) shape.strides[d] = inner;
    if (shape.strides[d] < inner || (d + 1 == shape.extents.size() && shape.strides[d] != 1)) {
      refuse(where,
             "the mdspan's last index does not run through neighbouring elements, or its rows overlap.\nUse "
             "std::layout_right. For std::layout_left, view the same memory with the extents and indices reversed.");
    }
    inner += std::max<std::int64_t>(shape.extents[d] - 1, 0) * shape.strides[d];
  }
  return shape;
}

std::uint32_t stride_in_bytes(const grid& shape, std::size_t element_size, site where) {
  const ir::wide bytes = ir::wide{shape.extents.back() <= 1 ? 1 : shape.strides.back()} * element_size;
  if (bytes <= 0 || bytes > std::numeric_limits<std::uint32_t>::max())
    refuse(where, "the mdspan's elements are not between 1 byte and 4 GiB apart.\nView its memory, and index that.");
  return static_cast<std::uint32_t>(bytes);
}

}  // namespace yoke::detail
