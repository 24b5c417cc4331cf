#pragma once

// Times the suite's kernels on each device alone, and on all together under each schedule.

#include <string>
#include <vector>

#include "suite/results.hpp"

namespace suite {

std::vector<std::string> kernel_names();

struct plan {
  std::vector<std::string> kernels = kernel_names();
  /// Ids. If there are none: every device that is usable and exact.
  std::vector<std::string> devices{};
  double size = 0.25;
  int rounds = 7;
};

/// The devices of the plan, with no kernel's figures yet. Throws std::runtime_error for an id that does not exist.
results begin_results(const plan& wanted);

/// `kernel` is one of kernel_names().
kernel_figures measure(const std::string& kernel, const results& setting);

}  // namespace suite
