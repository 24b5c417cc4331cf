#include "clock_model.hpp"

#include <numeric>

namespace yoke::scheduler {

double unit_performance(const unit_description& unit, abilities needs) {
  constexpr double emulated_double_penalty = 8;
  if (needs.atomics && !unit.has.atomics) return 0;
  const double clocks = std::accumulate(unit.element_clocks.begin(), unit.element_clocks.end(), 0.0);
  return needs.double_precision && !unit.has.double_precision ? clocks / emulated_double_penalty : clocks;
}

double device_performance(std::span<const unit_description> units, abilities needs) {
  double sum = 0;
  for (const unit_description& unit : units) sum += unit_performance(unit, needs);
  return sum;
}

}  // namespace yoke::scheduler
