#pragma once

#include "variant.hpp"

namespace yoke::runtime {

/// Runs the launch's items that are not done yet on the devices that its settings name. If one fails, the others take
/// over, and at last the host. The report gets the reason for each device that is left out.
void run_on_named_devices(variant& code, launch& call);

/// As above, on the host and whichever of `able` would make the launch faster.
void run_on_best_devices(variant& code, launch& call, std::span<devices::device* const> able);

}  // namespace yoke::runtime
