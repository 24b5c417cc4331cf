#pragma once

#include <string>

#include "device.hpp"

namespace yoke::devices {

/// Runs hard cases of each floating-point operation on the device, and names those whose bits differ from the
/// interpreter's. Empty if none does. A driver's flags are no guide: they err in both directions.
/// The answer is kept on disk for each device and driver. A probe that cannot run is reported, and not kept.
std::string cached_exactness_probe(device& target);

}  // namespace yoke::devices
