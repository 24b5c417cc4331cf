#include "preparation_budget.hpp"

#include <algorithm>

namespace yoke::scheduler {

bool preparation_budget::allows(const preparation_step& step, const program_times& program) const {
  constexpr double tolerated = 0.05;
  // No device can save more than the launches take.
  if (in_doubt_ + promising_ + step.seconds > program.in_launches + program.foreseen) return false;
  // What is foreseen may turn out shorter.
  const double wait_at_exit = std::max(0.0, step.seconds - program.foreseen / 2);
  const double own_loss = std::max(wait_at_exit, step.is_promising ? 0 : slowdown_ * step.seconds);
  return slowdown_ * in_doubt_ + own_loss <= tolerated * (program.so_far + program.foreseen);
}

void preparation_budget::spend(const preparation_step& taken) {
  double& account = taken.is_promising ? promising_ : in_doubt_;
  account += taken.seconds;
}

}  // namespace yoke::scheduler
