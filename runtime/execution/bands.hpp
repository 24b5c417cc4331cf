#pragma once

#include "execution/ready_launch.hpp"

namespace yoke::runtime {

/// Runs as many of the first launches as gain by it band by band on the host, and returns how many: see band_plan.hpp.
/// Only the last of `all` may write memory that is not a buffer's.
std::size_t run_in_bands(launch_list all);

}  // namespace yoke::runtime
