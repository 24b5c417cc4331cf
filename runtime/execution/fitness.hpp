#pragma once

// Whether a device can run a kernel, and how well it is expected to. A reason is empty if nothing speaks against it.

#include "accelerator/accelerator_code.hpp"
#include "planning/memory_plan.hpp"
#include "programs/kernel_state.hpp"
#include "workload.hpp"

namespace yoke::runtime {

std::string why_unable(const devices::device& device, const kernel_state& code);
/// For a device that is not named by its id. Of floating point, only the operations that the kernel uses count.
std::string why_distrusted(devices::accelerator& device, kernel_state& code, bool allow_inexact);
/// Whether that call needs the device's probe.
bool needs_probe(const devices::accelerator& device, const kernel_state& code, bool allow_inexact);
/// A card that several drivers offer is used through the first that can run the kernel.
std::string why_twin(const devices::accelerator& device, std::span<devices::accelerator* const> able);
std::string could_not_build(const std::exception& failure);

/// Chunks that take this long keep a launch quick to cancel, and are far from a display's watchdog, which allows two
/// seconds.
inline constexpr double chunk_seconds = 0.1;

/// Whether the launch's data must be copied to the device, which has connected.
inline bool needs_copies(const devices::accelerator& device, const settings& wanted) {
  return wanted.force_copies || !device.figures().shares_host_memory;
}

/// What it costs to use the device at all, whatever the kernel. An accelerator must have connected.
scheduler::device_model link_model_of(const devices::device& device, const settings& wanted);

/// The same for a kernel whose items take `item_seconds`, but for the device's memory.
scheduler::device_model model_of(const devices::device& device, const devices::executable& compiled, const launch& call,
                                 double item_seconds);

device_limits limits_of(const devices::accelerator& device, devices::connection& link,
                        const devices::accelerator_code& compiled, const settings& wanted);

/// The items that the adaptive and farm schedules keep together: a row, if there are enough.
std::int64_t flexible_unit(const launch_request& call);

}  // namespace yoke::runtime
