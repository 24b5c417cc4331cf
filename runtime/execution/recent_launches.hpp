#pragma once

// The program's latest launches, from which `auto` learns which kernels share buffers.

#include "data/launch_buffers.hpp"
#include "programs/kernel_state.hpp"

namespace yoke::runtime {

/// Call before the launch runs. One whose settings do not say `auto` counts as bound to the host.
void note_recent_launch(kernel_state& code, const launch_request& call);

/// Where the buffers that a kernel shares with others should be.
struct buffers_home {
  std::optional<scheduler::home> base;
  std::vector<ir::interval> shared;  ///< Those buffers' bytes.
};

/// `places` are the devices that may run the kernel, the host first.
buffers_home find_buffers_home(const kernel_state& code, const launch_request& call,
                               std::span<devices::device* const> places);

}  // namespace yoke::runtime
