#include <fmt/format.h>

#include <yoke/view2.hpp>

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

}  // namespace yoke::detail
