#pragma once

// Launches on the host alone.

#include <functional>

#include "programs/kernel_state.hpp"

namespace yoke::runtime {

/// Runs the items: in one piece, or in short chunks if the launch is watched.
void run_on_host(kernel_state& code, launch& call, ir::interval items);

/// Runs the items that a failed device began, whether or not the launch is asked to stop.
void finish_begun_items(kernel_state& code, launch& call);

/// Runs the launch from its start. A long one goes in short chunks, after each of which `go_on` is told how many
/// seconds are sure enough to be left, and may break it off.
void run_on_host_while(kernel_state& code, launch& call, support::function_ref<bool(double)> go_on);

/// Runs the whole launch as calls of `part(from, to)`, for what has no compiled code.
void run_in_parts(launch& call, const std::function<void(std::int64_t, std::int64_t)>& part);

}  // namespace yoke::runtime
