#include "execution/named_devices.hpp"

#include <algorithm>
#include <utility>

#include "execution/fitness.hpp"
#include "execution/participants.hpp"
#include "execution/replay.hpp"
#include "execution/share_out.hpp"
#include "ir/foreign.hpp"

namespace yoke::runtime {
namespace {

using devices::accelerator;

bool replay_on(const chosen_device& only, kernel_state& code, launch& call, const launch_buffers& buffers) {
  auto& device = static_cast<accelerator&>(*only.device);
  if (code.compiled.find(device) == nullptr) return false;
  if (!only.named && !why_distrusted(device, code, call.wanted.allow_inexact).empty()) return false;
  device_turn turn;
  return take_turn(device, call, turn).empty() && replay(code, call, device, buffers);
}

void build_and_share(std::span<const chosen_device> chosen, kernel_state& code, launch& call,
                     const launch_buffers& buffers) {
  for (const omission& absent : absent_backends(call.wanted)) leave_out(call.outcome, absent.device, absent.reason);
  const std::vector<devices::device*> built = build_for(chosen, code, call);
  // The host's lambda must not hide that a user's source builds nowhere.
  const auto was_tried = [&](const chosen_device& own) {
    return !own.device->is_host() && code.compiled.was_tried_on(*own.device);
  };
  if (code.kernel.foreign && built.size() == 1 && built[0]->is_host() && std::ranges::any_of(chosen, was_tried))
    throw_no_device(call);
  share_out(code, call, buffers, built);
}

/// A kernel in OpenCL C takes a card through OpenCL, by whichever driver it was asked for.
std::vector<chosen_device> with_able_drivers(std::vector<chosen_device> chosen, const kernel_state& code) {
  if (!code.kernel.foreign) return chosen;
  for (chosen_device& own : chosen) {
    if (own.device->is_host()) continue;
    const auto& all = devices::discover().accelerators;
    const auto twin = std::ranges::find_if(all, [&](const auto& other) {
      return other->card() == static_cast<accelerator*>(own.device)->card() && other->traits().runs_opencl_c;
    });
    if (twin != all.end() && !static_cast<accelerator*>(own.device)->traits().runs_opencl_c) own.device = twin->get();
  }
  // Turns are taken in this order.
  std::ranges::sort(chosen, {}, [](const chosen_device& own) { return std::pair(own.device->number(), !own.named); });
  const auto is_same = [](const chosen_device& a, const chosen_device& b) { return a.device == b.device; };
  chosen.erase(std::unique(chosen.begin(), chosen.end(), is_same), chosen.end());
  return chosen;
}

std::vector<chosen_device> choose_without_host(kernel_state& code, launch& call) {
  const auto& all = devices::discover().accelerators;
  std::vector<chosen_device> chosen;
  if (std::exchange(call.wanted.automatic, false)) {
    for (const bool cpus : {false, true}) {
      for (std::size_t k = 0; k < all.size() && (!cpus || chosen.empty()); ++k) {
        const device_info& info = all[k]->info();
        if (!why_unable(*all[k], code).empty() || info.shares_host_cores != cpus || is_another_ranks(*all[k])) continue;
        std::string reason = all[k]->why_cramped();
        if (reason.empty()) reason = why_distrusted(*all[k], code, call.wanted.allow_inexact);
        if (reason.empty()) {
          chosen.push_back({all[k].get(), false});
        } else {
          leave_out(call.outcome, info.id, reason);
        }
      }
    }
    if (chosen.empty()) call.wanted.devices_text = "all";
    call.wanted.accelerators = true;
  }
  if (std::exchange(call.wanted.host, false))
    leave_out(call.outcome, "host", "the kernel is OpenCL C, and has no on_host lambda");
  if (chosen.empty()) chosen = choose_devices(call.wanted, call.source);
  // A rank that has no device of its own must share one.
  if (chosen.empty() && asks_for_a_kind(call.wanted) &&
      std::ranges::any_of(all, [](const auto& device) { return is_another_ranks(*device); }))
    chosen.push_back({all[static_cast<std::size_t>(own_rank_position().rank) % all.size()].get(), false});
  return with_able_drivers(std::move(chosen), code);
}

}  // namespace

void run_on_named_devices(kernel_state& code, launch& call) {
  const chosen_device only = only_card(call.wanted, call.source);
  const launch_buffers buffers(code, call, launch_buffers::which::all);
  buffers.count_launch();
  if (only.device != nullptr && replay_on(only, code, call, buffers)) return;
  build_and_share(with_able_drivers(choose_devices(call.wanted, call.source), code), code, call, buffers);
}

std::vector<devices::device*> build_without_host(kernel_state& code, launch& call) {
  return build_for(choose_without_host(code, call), code, call);
}

void run_without_host(kernel_state& code, launch& call) {
  const std::vector<chosen_device> chosen = choose_without_host(code, call);
  const launch_buffers buffers(code, call, launch_buffers::which::all);
  buffers.count_launch();
  if (chosen.size() == 1 && replay_on(chosen[0], code, call, buffers)) return;
  build_and_share(chosen, code, call, buffers);
}

}  // namespace yoke::runtime
