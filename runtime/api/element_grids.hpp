#pragma once

// Where a grid's elements are, and the kernels that fill and copy them as words.

#include <span>
#include <yoke/copy.hpp>

#include "analysis/interval_set.hpp"
#include "analysis/strided_set.hpp"

namespace yoke::detail {

inline std::int64_t elements_in(const element_grid& grid) { return grid.rows * grid.cols; }
/// From the start of one row to that of the next.
inline std::int64_t row_bytes(const element_grid& grid) { return grid.pitch * grid.elements.stride; }

element_grid rows_of(element_grid grid, ir::interval rows);
/// These take a grid that is not empty.
ir::strided_set bytes_of_grid(const element_grid& grid);
ir::interval hull_of_grid(const element_grid& grid);

/// Each is one launch, whose report counts elements. `value` starts with an element's bytes. The two grids have the
/// same shape, and do not overlap.
report launch_fill(const element_grid& to, std::span<const std::uint64_t> value, const options& settings, site where);
report launch_copy(const element_grid& from, const element_grid& to, const options& settings, site where);

}  // namespace yoke::detail
