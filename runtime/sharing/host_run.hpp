#pragma once

// Launches on the host alone.

#include <functional>

#include "variant.hpp"

namespace yoke::runtime {

/// Runs the items: in one piece, or in short chunks if the launch is watched.
void run_on_host(variant& code, launch& call, ir::interval items);

/// Runs the items that a failed device began, whether or not the launch is asked to stop.
void finish_begun_items(variant& code, launch& call);

/// Runs the launch from its start until `auto`'s devices are ready, and returns them, or null if it ended first.
const ready_devices* run_on_host_until_ready(variant& code, launch& call);

/// Runs the whole launch as calls of `part(from, to)`, for what has no compiled code.
void run_in_parts(launch& call, const std::function<void(std::int64_t, std::int64_t)>& part);

}  // namespace yoke::runtime
