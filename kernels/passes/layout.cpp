#include <algorithm>

#include "passes/passes.hpp"

namespace yoke::ir {

void find_layout(launch_layout& into, unsigned rank, const box& range, std::span<const detail::memory> arrays) {
  into.rank = rank;
  into.compact = *std::min_element(range.first.begin(), range.first.end()) >= 0 &&
                 *std::max_element(range.last.begin(), range.last.end()) <= compact_limit;
  into.arrays.resize(arrays.size());
  for (std::uint32_t k = 0; k < arrays.size(); ++k) {
    into.arrays[k] = {arrays[k].stride, k};
    if (arrays[k].count == 0) continue;
    if (extent_of(arrays[k]) >= 2 * compact_limit) into.compact = false;
    for (std::uint32_t j = 0; j < k; ++j) {
      const std::int64_t distance = address_of(arrays[k]) - address_of(arrays[j]);
      if (arrays[j].count == 0 || distance >= extent_of(arrays[j]) || -distance >= extent_of(arrays[k])) continue;
      const std::uint32_t kept = std::min(into.arrays[j].alias, into.arrays[k].alias);
      const std::uint32_t merged = std::max(into.arrays[j].alias, into.arrays[k].alias);
      for (std::uint32_t other = 0; other <= k; ++other) {
        if (into.arrays[other].alias == merged) into.arrays[other].alias = kept;
      }
    }
  }
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    const std::int64_t stride = arrays[k].stride;
    const detail::memory& first = arrays[into.arrays[k].alias];
    if (stride > size_of(arrays[k].type) && stride == first.stride)
      into.arrays[k].phase =
          static_cast<std::uint32_t>(((address_of(arrays[k]) - address_of(first)) % stride + stride) % stride);
  }
}

}  // namespace yoke::ir
