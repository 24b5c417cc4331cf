#pragma once

// Splits by the model. Each is one interval for each device, in order, and together they make up the work's items.

#include <span>
#include <vector>

#include "workload.hpp"

namespace yoke::scheduler {

/// In proportion to the weights, in whole units. With `all_used`, each gets a unit while there are any.
std::vector<interval> split_work(const workload& work, std::span<const double> weights, bool all_used);

/// The split with which the devices are predicted to end together. A device that could not help gets nothing, unless
/// `all_used`. The previous split is kept while it is nearly as good, so that buffers stay where they are.
std::vector<interval> balance(const workload& work, std::span<const device_model> devices, bool all_used);

/// The time of the slowest share.
double makespan(const workload& work, std::span<const device_model> devices, std::span<const interval> shares,
                horizon view);

/// A device that is free from `start` on, and then does `rate` items a second.
struct capacity {
  double start = 0;
  double rate = 0;
};

/// When they would end `items` together. Infinite if there is none.
double common_end(std::vector<capacity> devices, double items);

}  // namespace yoke::scheduler
