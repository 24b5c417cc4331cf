#pragma once

// Which accelerators `auto` may consider for a kernel. They are found and compiled for in the background, one step at a
// time and for the kernels that have taken longest first, as far as the whole program's time pays for it. So a short
// program neither waits nor pays.

#include "programs/kernel_state.hpp"

namespace yoke::runtime {

/// Null until the devices are prepared. It never waits.
const ready_devices* look_for_devices(kernel_state& code, const launch_request& call);

/// The same for a kernel whose buffers are on an accelerator. Running it on the host costs `penalty` seconds in copies,
/// so this does wait once all such copies have cost more than a build.
const ready_devices* look_for_devices_urgently(kernel_state& code, const launch_request& call, double penalty);

/// While those give null.
const char* why_waiting(kernel_state& code, const launch_request& call);

/// Whether `auto` has an accelerator for any kernel, or is building for one.
bool auto_has_devices();

}  // namespace yoke::runtime
