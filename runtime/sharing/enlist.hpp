#pragma once

// Getting devices ready for a launch. Those that cannot be are left out, with the reason in the report.

#include "sharing/round.hpp"

namespace yoke::runtime {

/// The devices that the settings name and that have the kernel's code, which they build at the same time.
std::vector<devices::device*> build_for_named(variant& code, launch& call);

/// Takes each device's turn, since a device runs one launch at a time, and plans its memory. `auto` passes over a
/// device that is busy, or that keeps failing.
std::vector<participant> enlist(std::span<devices::device* const> chosen, variant& code, launch& call,
                                const launch_buffers& buffers, const survey& data);

/// Call after each round that the device took part in.
void note_outcome(const participant& own);

}  // namespace yoke::runtime
