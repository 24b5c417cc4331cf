#pragma once

#include "programs/kernel_state.hpp"

namespace yoke::runtime {

/// Runs a launch under `auto`: on the host until accelerators are ready for its kernel, and then where it is fastest.
void run_automatically(kernel_state& code, launch& call);

/// Runs a launch whose settings name only the host, which `auto` must reckon with when it places buffers.
void run_bound_to_host(kernel_state& code, launch& call);

}  // namespace yoke::runtime
