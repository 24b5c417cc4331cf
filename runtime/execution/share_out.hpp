#pragma once

// The full way to launch: survey the data, ask the scheduler who takes part, and run rounds until all items are done.

#include "data/launch_buffers.hpp"
#include "programs/kernel_state.hpp"

namespace yoke::runtime {

/// Runs the launch's items that are not done yet on all of `built`, which have the kernel's code. If one fails, the
/// others take over, and at last the host. The report gets the reason for each device that is left out.
void share_out(kernel_state& code, launch& call, const launch_buffers& buffers,
               std::span<devices::device* const> built);

/// As above, on the host and whichever of `able` would make the launch faster.
void run_on_best_devices(kernel_state& code, launch& call, const launch_buffers& buffers,
                         std::span<devices::accelerator* const> able);

/// Throws device_error, with all the reasons in the report.
[[noreturn]] void throw_no_device(const launch& call);

}  // namespace yoke::runtime
