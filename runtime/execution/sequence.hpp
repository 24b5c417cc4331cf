#pragma once

// Short launches go to one accelerator as a *sequence*, with one wait for them all. A kernel may run although the one
// before it failed, so the whole sequence is one chunk: its data is placed, saved and undone as one.

#include "execution/ready_launch.hpp"

namespace yoke::runtime {

/// Whether a sequence might begin with this launch.
bool may_lead_sequence(const ready_launch& first);

/// Runs as many of the first launches as suit one sequence, and returns how many. That is 0 also if the device failed.
/// The first launch's report then says so, and those that were begun must run again even if they are cancelled.
std::size_t run_as_sequence(launch_list all);

}  // namespace yoke::runtime
