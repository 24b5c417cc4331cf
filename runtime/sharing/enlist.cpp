#include "sharing/enlist.hpp"

#include <fmt/format.h>

#include <future>
#include <yoke/error.hpp>

#include "host/host_device.hpp"
#include "opencl/device_memory.hpp"
#include "opencl/discovery.hpp"
#include "ranks/ranks.hpp"
#include "sharing/fitness.hpp"

namespace yoke::runtime {
namespace {

struct standing {
  std::timed_mutex turn;
  int failures_in_a_row = 0;
  support::clock::time_point rests_until{};
};

/// Never destroyed, like the devices.
standing& standing_of(const devices::device& device) {
  static auto* const all = new std::vector<standing>(devices::discover_opencl().devices.size());
  return (*all)[device.number() - 1];
}

/// Empty if the device joins.
std::string join(participant& own, const variant& code, const launch& call, const launch_buffers& buffers,
                 const survey& data) {
  standing& state = standing_of(*own.device);
  own.turn = std::unique_lock(state.turn, std::try_to_lock);
  while (!own.turn && !call.wanted.automatic) {
    if (call.is_asked_to_stop()) call.throw_cancelled();
    own.turn = std::unique_lock(state.turn, std::chrono::system_clock::now() + std::chrono::milliseconds(50));
  }
  if (!own.turn) return "it is busy with another launch";
  if (call.wanted.automatic && support::clock::now() < state.rests_until)
    return fmt::format("it failed in its last {} launches, and rests for a while", state.failures_in_a_row);
  own.data = std::make_unique<placer>(*own.device, code, call, buffers, data);
  own.model.byte_seconds = own.data->copies() ? own.device->memory()->figures.byte_seconds : 0;
  own.model.most_items = own.data->most_items;
  own.model.depth = own.data->depth;
  return own.data->why_too_large;
}

}  // namespace

std::vector<devices::device*> build_for_named(variant& code, launch& call) {
  const std::vector<chosen_device> chosen = choose_devices(call.wanted, call.source);
  if (call.wanted.every_opencl && chosen.size() == (call.wanted.host ? 1 : 0))
    call.leave_out("opencl",
                   devices::discover_opencl().devices.empty() ? no_opencl_device : ranks::belongs_to_another_rank);

  std::vector<report> counts(chosen.size());
  const auto build = [&](std::size_t k) -> std::string {
    devices::device& device = *chosen[k].device;
    std::string reason = device.number() == 0 ? "" : why_unable(device.info(), code.traits);
    if (reason.empty() && !chosen[k].named && !call.wanted.allow_inexact) reason = why_too_inexact(device, code.traits);
    try {
      if (reason.empty()) code.code_for(device, {call.wanted.dump_folder, call.source.name}, counts[k]);
    } catch (const device_error& failure) {
      if (device.number() == 0) throw;
      return could_not_build(failure);
    }
    return reason;
  };
  std::vector<std::future<std::string>> builds;
  builds.reserve(chosen.size());
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    const bool is_new =
        k > 0 && !code.was_tried_on(*chosen[k].device) && why_unable(chosen[k].device->info(), code.traits).empty();
    builds.push_back(std::async(is_new ? std::launch::async : std::launch::deferred, build, k));
  }

  std::vector<devices::device*> built;
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    std::string reason = builds[k].get();
    reason.empty() ? built.push_back(chosen[k].device) : call.leave_out(chosen[k].device->id(), std::move(reason));
    call.outcome.compilations += counts[k].compilations;
    call.outcome.cache_hits += counts[k].cache_hits;
  }
  return built;
}

// Turns are taken in device order, so two launches never wait for each other.
std::vector<participant> enlist(std::span<devices::device* const> chosen, variant& code, launch& call,
                                const launch_buffers& buffers, const survey& data) {
  std::vector<participant> joined;
  for (devices::device* device : chosen) {
    devices::executable& compiled = code.code_for(*device, call);
    participant own{device, &compiled, model_of(*device, code, compiled, call)};
    std::string reason = device->number() == 0 ? "" : join(own, code, call, buffers, data);
    reason.empty() ? joined.push_back(std::move(own)) : call.leave_out(device->id(), std::move(reason));
  }
  return joined;
}

void note_outcome(const participant& own) {
  constexpr int most_doublings = 12;
  if (!own.data) return;
  standing& state = standing_of(*own.device);
  state.failures_in_a_row = own.failed ? state.failures_in_a_row + 1 : 0;
  const int rest = state.failures_in_a_row < 2 ? 0 : 1 << std::min(state.failures_in_a_row, most_doublings);
  state.rests_until = support::clock::now() + std::chrono::seconds(rest);
}

}  // namespace yoke::runtime
