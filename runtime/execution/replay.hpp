#pragma once

// The lean way to launch on one accelerator: the whole range as one chunk, by a plan that is kept, on the calling
// thread. With its data on the device, such a launch is one command and one wait, and allocates only its report.

#include "data/launch_buffers.hpp"
#include "programs/kernel_state.hpp"

namespace yoke::runtime {

/// False if the launch has not run: because the kernel is new to the device at this size, the launch is too long for
/// one chunk, its copies are long enough to overlap, or the device failed, which the report then says. The caller has
/// the device's turn.
bool replay(kernel_state& code, launch& call, devices::accelerator& device, const launch_buffers& buffers);

}  // namespace yoke::runtime
