#pragma once

#include "device.hpp"
#include "simd/machine_code.hpp"

namespace yoke::devices {

/// The CPU's threads and vector units. Making it costs nothing.
device& host();

/// Compiles a legalized kernel to a plan, for a CPU whose instructions this one has.
/// `guarded` is the kernel with its full guards, if this one is hasty.
std::unique_ptr<executable> compile_for_host(const ir::function& kernel, const simd::lane_plan& plan,
                                             const simd::cpu_target& cpu, const listing_sink& listings,
                                             std::optional<ir::function> guarded = {});

}  // namespace yoke::devices
