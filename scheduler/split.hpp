#pragma once

// Static schedules. Each gives one interval to each device, in order, and the intervals make up [0, count).

#include <cstdint>
#include <span>
#include <vector>

namespace yoke::scheduler {

struct interval {
  std::int64_t first = 0;
  std::int64_t last = 0;

  [[nodiscard]] std::int64_t size() const { return last - first; }
  bool operator==(const interval&) const = default;
};

/// count / devices each, and one more for the first count % devices.
std::vector<interval> split_evenly(std::int64_t count, std::size_t devices);

/// Each within one of its exact proportion. Even, if no weight is positive.
std::vector<interval> split_in_proportion(std::int64_t count, std::span<const double> weights);

}  // namespace yoke::scheduler
