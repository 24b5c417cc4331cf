#pragma once

// Whether a device can run a kernel, and how well it is expected to. A reason is empty if nothing speaks against it.

#include "variant.hpp"
#include "workload.hpp"

namespace yoke::runtime {

inline constexpr const char* no_opencl_device = "this machine has no OpenCL device";

std::string why_unable(const device_info& info, const characteristics& kernel);
/// It may have to probe the device.
std::string why_too_inexact(devices::device& device, const characteristics& kernel);
std::string could_not_build(const std::exception& failure);

/// Chunks that take this long keep a launch quick to cancel, and are far from a display's watchdog, which allows two
/// seconds.
inline constexpr double chunk_seconds = 0.1;

/// The device before anything is learned, and but for its memory. A `rough` one is for the host alone, and saves the
/// milliseconds that it takes to read the topology.
scheduler::device_model model_of(devices::device& device, const variant& code, const devices::executable& compiled,
                                 const launch& call, bool rough = false);

/// The items that the adaptive and farm schedules keep together: a row, if there are enough.
std::int64_t flexible_unit(const launch& call);

}  // namespace yoke::runtime
