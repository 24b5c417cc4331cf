#pragma once

// Static schedules. Each gives one interval to each device, in order, and the intervals make up [0, count).

#include <cstdint>
#include <span>
#include <vector>

#include "interval.hpp"

namespace yoke::scheduler {

using support::interval;

/// count / devices each, and one more for the first count % devices.
std::vector<interval> split_evenly(std::int64_t count, std::size_t devices);

/// Each within one of its exact proportion. Even, if no weight is positive.
std::vector<interval> split_in_proportion(std::int64_t count, std::span<const double> weights);

}  // namespace yoke::scheduler
