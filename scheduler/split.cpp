#include "split.hpp"

#include <algorithm>
#include <numeric>

namespace yoke::scheduler {

std::vector<interval> split_evenly(std::int64_t count, std::size_t devices) {
  const auto parts = static_cast<std::int64_t>(devices);
  std::vector<interval> result;
  for (std::int64_t k = 0, first = 0; k < parts; ++k, first = result.back().last) {
    result.push_back({first, first + count / parts + (k < count % parts ? 1 : 0)});
  }
  return result;
}

std::vector<interval> split_in_proportion(std::int64_t count, std::span<const double> weights) {
  const long double total = std::accumulate(weights.begin(), weights.end(), 0.0L);
  if (!(total > 0)) return split_evenly(count, weights.size());
  std::vector<interval> result;
  long double so_far = 0;
  std::int64_t first = 0;
  for (const double weight : weights) {
    so_far += weight;
    const long double boundary = static_cast<long double>(count) * (so_far / total) + 0.5L;
    const std::int64_t last =
        so_far >= total || boundary >= static_cast<long double>(count) ? count : static_cast<std::int64_t>(boundary);
    result.push_back({first, std::max(first, last)});
    first = result.back().last;
  }
  return result;
}

}  // namespace yoke::scheduler
