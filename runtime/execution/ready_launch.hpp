#pragma once

// Launches that are known before their turn, in a batch or asynchronously, and so can run together.

#include <span>

#include "launch/observer.hpp"
#include "programs/kernel_state.hpp"

namespace yoke::runtime {

/// A launch that is bound to its code, and whose range is not empty.
struct ready_launch {
  kernel_state* code = nullptr;
  launch* call = nullptr;
  /// Set once it has run together with others: its part of their time. Its report then has its share.
  std::optional<time_span> ran{};
};

/// In their order. None has run, and no user follows or may stop one.
using launch_list = std::span<ready_launch* const>;

/// The device that would run all of the launch without a new decision, or null.
devices::device* foreseen_device(const ready_launch& next);

/// Enters in each launch that `device` ran them all in that time.
void note_joint_run(launch_list all, const devices::device& device, const time_span& took);

}  // namespace yoke::runtime
