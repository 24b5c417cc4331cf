#pragma once

// What the runtime keeps of each accelerator between launches.

#include <mutex>
#include <unordered_map>

#include "execution/kept_plan.hpp"

namespace yoke::runtime {

/// An accelerator runs one launch at a time. Whoever holds `turn` may use the rest.
struct device_state {
  std::timed_mutex turn;
  /// The most that it has computed faster than the host in any kernel, or 0. Any thread may read this one.
  std::atomic<double> best_speedup = 0;
  int failures_in_a_row = 0;
  support::clock::time_point rests_until{};
  /// By plan_key and the buffers. Null for a launch or a sequence that is too large for one chunk.
  std::unordered_map<std::uint64_t, std::unique_ptr<kept_plan>> plans;

  /// Adds one of those, and may drop all others.
  kept_plan* keep(std::uint64_t key, devices::accelerator& device, std::optional<launch_plan> planned);
};

device_state& state_of(const devices::accelerator& device);

using device_turn = std::unique_lock<std::timed_mutex>;

/// Returns why the launch cannot have the device now, or nothing if `turn` has it. `auto` passes over a device that is
/// busy or keeps failing, and other launches wait. Turns must be taken in device order.
std::string take_turn(devices::accelerator& device, const launch& call, device_turn& turn);

/// Call after each round that the device took part in, with its turn.
void note_outcome(devices::accelerator& device, bool failed);

}  // namespace yoke::runtime
