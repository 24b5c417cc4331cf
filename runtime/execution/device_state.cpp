#include "execution/device_state.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "registry.hpp"

namespace yoke::runtime {

kept_plan* device_state::keep(std::uint64_t key, devices::accelerator& device, std::optional<launch_plan> planned) {
  constexpr std::size_t most_plans = 512;
  if (plans.size() >= most_plans) plans.clear();
  return (plans[key] = planned ? std::make_unique<kept_plan>(device, std::move(*planned)) : nullptr).get();
}

// Never destroyed, like the devices.
device_state& state_of(const devices::accelerator& device) {
  static auto* const all = new std::vector<device_state>(devices::discover().accelerators.size());
  return (*all)[device.number() - 1];
}

std::string take_turn(devices::accelerator& device, const launch& call, device_turn& turn) {
  if (std::string reason = device.why_cramped(); !reason.empty()) return reason;
  device_state& state = state_of(device);
  turn = device_turn(state.turn, std::try_to_lock);
  while (!turn && !call.wanted.automatic) {
    if (call.is_asked_to_stop()) call.throw_cancelled();
    turn = device_turn(state.turn, std::chrono::system_clock::now() + std::chrono::milliseconds(50));
  }
  if (!turn) return "it is busy with another launch";
  if (call.wanted.automatic && state.failures_in_a_row >= 2 && support::clock::now() < state.rests_until)
    return fmt::format("it failed in its last {} launches, and rests for a while", state.failures_in_a_row);
  return {};
}

void note_outcome(devices::accelerator& device, bool failed) {
  constexpr int most_doublings = 12;
  device_state& state = state_of(device);
  state.failures_in_a_row = failed ? state.failures_in_a_row + 1 : 0;
  if (state.failures_in_a_row < 2) return;
  state.rests_until =
      support::clock::now() + std::chrono::seconds(1 << std::min(state.failures_in_a_row, most_doublings));
  // A context may answer a probe, and yet run no kernel any more.
  device.disconnect();
}

}  // namespace yoke::runtime
