#include "sharing/readiness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <yoke/error.hpp>

#include "helper_threads.hpp"
#include "opencl/discovery.hpp"
#include "process_hooks.hpp"
#include "ranks/ranks.hpp"
#include "sharing/fitness.hpp"
#include "variant.hpp"

namespace yoke::runtime {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;
/// About what it takes to load the drivers and a cached binary, and to build one.
constexpr double loading_seconds = 0.2;
constexpr double building_seconds = 1;

/// Builds in the background take turns, to leave the host its cores.
std::mutex& background_turn() {
  static auto* const turn = new std::mutex;
  return *turn;
}

/// What a build needs of the launch that asked for it, which will be gone.
struct request {
  bool cpu_devices;
  bool allow_inexact;
  std::string dump_folder;
  std::string name;
};

std::string why_never(devices::device& device, const variant& code, bool cpu_devices) {
  if (device.info().shares_host_cores && !cpu_devices) return "it is the host's own cores again";
  if (ranks::is_another_ranks(device.number() - 1)) return ranks::belongs_to_another_rank;
  return why_unable(device.info(), code.traits);
}

ready_devices prepare(variant& code, const request& wanted) {
  ready_devices found;
  if (devices::discover_opencl().devices.empty()) found.left_out.push_back({"opencl", no_opencl_device});
  for (const auto& device : devices::discover_opencl().devices) {
    std::string reason = why_never(*device, code, wanted.cpu_devices);
    if (reason.empty() && support::process_is_closing()) reason = "the process is exiting";
    if (reason.empty() && !wanted.allow_inexact) reason = why_too_inexact(*device, code.traits);
    try {
      report uncounted;
      if (reason.empty()) code.code_for(*device, {wanted.dump_folder, wanted.name}, uncounted);
    } catch (const std::exception& failure) {
      reason = could_not_build(failure);
    }
    reason.empty() ? found.able.push_back(device.get()) : found.left_out.push_back({device->id(), reason});
  }
  if (!found.able.empty()) code.learned.note_built();
  return found;
}

}  // namespace

std::size_t readiness::slot_for(const settings& wanted) {
  return (wanted.cpu_devices ? 2U : 0U) + (wanted.allow_inexact ? 1U : 0U);
}

void readiness::start(variant& code, const launch& call) {
  preparation& own = by_settings_[slot_for(call.wanted)];
  const request wanted{call.wanted.cpu_devices, call.wanted.allow_inexact, std::string(call.wanted.dump_folder),
                       std::string(call.source.name)};
  const auto hopeless = [&](const auto& device) { return !why_never(*device, code, wanted.cpu_devices).empty(); };
  const bool is_quick =
      devices::opencl_is_discovered() && std::ranges::all_of(devices::discover_opencl().devices, hopeless);
  if (stage expected = stage::waiting; !own.now.compare_exchange_strong(expected, stage::preparing)) return;
  const auto run = [kernel = code.shared_from_this(), &own, wanted] {
    own.result = prepare(*kernel, wanted);
    own.now = stage::ready;
  };
  if (is_quick) return run();
  support::at_shutdown(support::shutdown_step::finish_build, wait_for_background_build);
  support::run_on_helper([work = std::function<void()>(run)]() mutable {
    const std::lock_guard lock(background_turn());
    if (!support::process_is_closing()) work();
    work = nullptr;  // It may hold the last reference to the kernel's code.
  });
}

const ready_devices* readiness::look(variant& code, const launch& call) {
  const preparation& own = by_settings_[slot_for(call.wanted)];
  if (own.now == stage::waiting && seconds_until_due(code, call) <= 0) start(code, call);
  return own.now == stage::ready ? &own.result : nullptr;
}

double readiness::seconds_until_due(variant& code, const launch& call) {
  const double so_far = host_seconds_.load(relaxed);
  if (call.wanted.build_after) return *call.wanted.build_after - so_far;
  return (so_far < loading_seconds || code.learned.was_built_before() ? loading_seconds : building_seconds) - so_far;
}

const char* readiness::why_waiting(const launch& call) const {
  return by_settings_[slot_for(call.wanted)].now == stage::waiting
             ? "the kernel has not yet run for as long as a build takes"
             : "the devices are still compiling";
}

void readiness::note_host_run(std::int64_t items, double seconds) {
  host_seconds_.store(host_seconds_.load(relaxed) + seconds, relaxed);
  host_item_seconds_.store(seconds / static_cast<double>(items), relaxed);
}

double readiness::expected_host_seconds(std::int64_t items) const {
  return host_item_seconds_.load(relaxed) * static_cast<double>(items);
}

void readiness::note_verdict(std::int64_t items, bool host_alone, double planning_seconds) {
  constexpr double longest_planning = 200e-6;
  const std::int64_t before = verdict_items_.load(relaxed);
  verdict_items_.store(host_alone ? std::max(before, items) : std::min(before, items / 2), relaxed);
  if (host_alone)
    verdict_expires_.store(host_seconds_.load(relaxed) + 200 * std::min(planning_seconds, longest_planning), relaxed);
}

bool readiness::host_verdict_holds(std::int64_t items) const {
  // No device answers sooner than this.
  constexpr double quickest_launch = 10e-6;
  const double expected = expected_host_seconds(items);
  return expected > 0 &&
         (expected < quickest_launch || (items <= verdict_items_.load(relaxed) &&
                                         host_seconds_.load(relaxed) + expected < verdict_expires_.load(relaxed)));
}

void wait_for_background_build() { const std::lock_guard lock(background_turn()); }

}  // namespace yoke::runtime
