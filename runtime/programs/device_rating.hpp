#pragma once

// The scheduler's models of hardware, applied to this machine's devices.

#include <yoke/characteristics.hpp>

#include "device.hpp"

namespace yoke::runtime {

/// The clock model, in MHz.
double clock_rating(const compute_unit& unit, const characteristics& kernel);
double clock_rating(const device_info& device, const characteristics& kernel);

/// An item's seconds before anything is measured. An accelerator must have connected.
double guess_item_seconds(const devices::device& device, const characteristics& kernel);
/// The same for the host, without the milliseconds that it takes to read its topology.
double guess_item_seconds_roughly(const characteristics& kernel);

}  // namespace yoke::runtime
