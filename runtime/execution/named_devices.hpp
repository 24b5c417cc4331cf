#pragma once

#include "programs/kernel_state.hpp"

namespace yoke::runtime {

/// Runs a launch on all the devices that its settings name.
void run_on_named_devices(kernel_state& code, launch& call);

/// The same for OpenCL C that has no C++ for the host. `auto` takes a CPU's driver only where there is nothing else.
void run_without_host(kernel_state& code, launch& call);

/// The devices that such a launch would have, with the kernel built. It takes the host out of the launch's settings.
std::vector<devices::device*> build_without_host(kernel_state& code, launch& call);

}  // namespace yoke::runtime
