#pragma once

// The clock model: performance is the sum of the clocks that can do the work, in MHz.

#include <span>
#include <vector>

namespace yoke::scheduler {

/// What a kernel needs, or what a compute unit has.
struct abilities {
  bool double_precision = false;
  bool atomics = false;
};

struct unit_description {
  std::vector<double> element_clocks;
  abilities has;
};

/// The sum of the elements' clocks: an eighth of it if the unit lacks needed double precision, and 0 if it lacks needed
/// atomics.
double unit_performance(const unit_description& unit, abilities needs);

/// The sum over the units.
double device_performance(std::span<const unit_description> units, abilities needs);

}  // namespace yoke::scheduler
