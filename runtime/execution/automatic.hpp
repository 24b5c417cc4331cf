#pragma once

#include "programs/kernel_state.hpp"

namespace yoke::runtime {

/// Runs a launch under `auto`: on the host until accelerators are ready for its kernel, and then where it is fastest.
void run_automatically(kernel_state& code, launch& call);

/// Runs a launch whose settings name only the host, which `auto` must reckon with when it places buffers.
void run_bound_to_host(kernel_state& code, launch& call);

/// For launches that are to run together: the device that would run this one alone without a new decision, or null.
devices::device* foreseen_by_auto(kernel_state& code, const launch& call);
/// Whether the device is ready for the kernel.
bool auto_may_use(const devices::accelerator& device, kernel_state& code, const launch& call);
/// After such a launch has run, and has its share in its report.
void count_foreseen_launch(kernel_state& code, const launch& call);

}  // namespace yoke::runtime
