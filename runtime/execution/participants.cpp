#include "execution/participants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "execution/fitness.hpp"

namespace yoke::runtime {
namespace {

using devices::accelerator;

/// Returns why the device has no code, or nothing if it has.
std::string build(const chosen_device& chosen, kernel_state& code, const launch& call, report& counts) {
  devices::device& device = *chosen.device;
  std::string reason = why_unable(device, code);
  if (reason.empty() && !device.is_host()) reason = static_cast<accelerator&>(device).why_cramped();
  if (reason.empty() && !chosen.named)
    reason = why_distrusted(static_cast<accelerator&>(device), code, call.wanted.allow_inexact);
  try {
    if (reason.empty()) code.compiled.get(device, {call.wanted.dump_folder, call.source.name}, counts);
  } catch (const device_error& failure) {
    if (device.is_host()) throw;
    return could_not_build(failure);
  }
  return reason;
}

std::string why_spared(const devices::device& device, std::span<accelerator* const> earlier) {
  return device.is_host() ? "" : why_twin(static_cast<const accelerator&>(device), earlier);
}

}  // namespace

std::vector<devices::device*> build_for(std::span<const chosen_device> chosen, kernel_state& code, launch& call) {
  std::vector<report> counts(chosen.size());
  std::vector<std::future<std::string>> builds;
  builds.reserve(chosen.size());
  std::vector<accelerator*> earlier;
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    devices::device& device = *chosen[k].device;
    const bool may_be_spared = !why_spared(device, earlier).empty();
    const bool is_new =
        k > 0 && !may_be_spared && !code.compiled.was_tried_on(device) && why_unable(device, code).empty();
    builds.push_back(std::async(is_new ? std::launch::async : std::launch::deferred,
                                [&, k] { return build(chosen[k], code, call, counts[k]); }));
    if (!device.is_host()) earlier.push_back(static_cast<accelerator*>(&device));
  }

  std::vector<devices::device*> built;
  earlier.clear();
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    devices::device& device = *chosen[k].device;
    std::string reason = why_spared(device, earlier);
    if (reason.empty()) reason = builds[k].get();
    call.outcome.compilations += counts[k].compilations;
    call.outcome.cache_hits += counts[k].cache_hits;
    if (!reason.empty()) {
      leave_out(call.outcome, device.id(), reason);
      continue;
    }
    built.push_back(&device);
    if (!device.is_host()) earlier.push_back(static_cast<accelerator*>(&device));
  }
  return built;
}

bool plan_memory_of(participant& own, const variant& code, launch& call, const launch_buffers& buffers,
                    const survey& data) {
  auto& device = static_cast<accelerator&>(*own.device);
  try {
    own.link = device.connect();
  } catch (const device_error& failure) {
    leave_out(call.outcome, device.id(), fmt::format("its context is lost, and a new one fails: {}", failure.what()));
    note_outcome(device, true);
    return false;
  }
  const device_limits limits =
      limits_of(device, *own.link, static_cast<const devices::accelerator_code&>(*own.code), call.wanted);
  own.data = std::make_unique<placer>(device, plan_memory(code, call, data, buffers.facts_for(*own.link), limits));
  const memory_plan& plan = own.data->plan;
  own.model.most_items = plan.most_items;
  own.model.depth = plan.depth;
  own.needs_new_plan = false;
  if (!plan.why_too_large.empty()) leave_out(call.outcome, device.id(), plan.why_too_large);
  return plan.why_too_large.empty();
}

std::vector<participant> enlist(std::span<devices::device* const> chosen, kernel_state& code, launch& call,
                                const launch_buffers& buffers, const survey& data) {
  std::vector<participant> joined;
  for (devices::device* device : chosen) {
    if (std::ranges::count(call.outcome.failures, device->id(), &device_failure::device) > 0) continue;
    devices::executable& compiled = code.code_for(*device, call);
    participant own{device, &compiled, model_of(*device, compiled, call, code.learned.first_guess(*device))};
    if (!device->is_host()) {
      const std::string reason = take_turn(static_cast<accelerator&>(*device), call, own.turn);
      if (!reason.empty()) leave_out(call.outcome, device->id(), reason);
      if (!reason.empty() || !plan_memory_of(own, code, call, buffers, data)) continue;
    }
    joined.push_back(std::move(own));
  }
  return joined;
}

}  // namespace yoke::runtime
