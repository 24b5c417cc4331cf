#include "analysis/declared_regions.hpp"

#include <algorithm>

namespace yoke::ir {

region declared_region(const detail::memory& array, const foreign_values::split& parts, std::int64_t from,
                       std::int64_t to, bool with_halo) {
  // The slabs cut either each row or the array as a whole. An array without rows counts as one.
  const wide width = parts.pitch == 0 ? array.count : parts.width;
  value_range in_row{0, width};
  value_range in_array{0, array.count};
  if (parts.per_slab != 0) {
    const wide margin = with_halo ? parts.halo : 0;
    value_range& cut = parts.is_strided ? in_row : in_array;
    cut = cut.meet({wide{from} * parts.per_slab - margin, wide{to} * parts.per_slab + margin});
  }
  region bytes;
  if (in_row.low >= in_row.high || in_array.low >= in_array.high) return bytes;

  const wide base = address_of(array);
  strided_set rows{base + in_row.low, in_row.high - in_row.low};
  if (parts.pitch != 0) rows.repeat({parts.pitch, divide_up(array.count, parts.pitch)});
  add_clipped(bytes, rows, base + in_array.low, base + in_array.high);
  return bytes;
}

}  // namespace yoke::ir
