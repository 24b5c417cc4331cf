#include "execution/preparation.hpp"

#include <fmt/format.h>

#include <charconv>
#include <map>

#include "disk_cache.hpp"
#include "execution/device_state.hpp"
#include "execution/fitness.hpp"
#include "launch/device_choice.hpp"
#include "programs/device_rating.hpp"

namespace yoke::runtime {
namespace {

using devices::accelerator;
using step_kind = planned_step::kind;

/// The seconds of each kind of step on each device, which are kept on disk. A build's are those of a small kernel.
class step_times {
 public:
  double expected(step_kind what, const accelerator* device) {
    const std::lock_guard lock(mutex_);
    return entry(what, device);
  }

  void note(step_kind what, const accelerator* device, double seconds) {
    // One slow start, as from a cold disk, must not keep later programs waiting for minutes.
    constexpr double most_growth = 4;
    std::unique_lock lock(mutex_);
    double& known = entry(what, device);
    seconds = known = std::min(seconds, most_growth * known);
    lock.unlock();
    support::write_cache(support::entry_kind::rates, key_of(what, device), fmt::format("{}", seconds));
  }

 private:
  static std::string key_of(step_kind what, const accelerator* device) {
    return fmt::format("step {}\n{}", static_cast<int>(what), device == nullptr ? "" : device->cache_key());
  }

  double& entry(step_kind what, const accelerator* device) {
    constexpr std::array first_guesses{0.1, 0.1, 0.3, 0.25, 0.05};
    // A probe in a process of its own starts the driver again, and builds four kernels.
    constexpr double probe_apart = 1.5;
    const bool is_apart = what == step_kind::probe && device->can_be_probed_apart();
    const auto [found, is_new] =
        seconds_.try_emplace({what, device}, is_apart ? probe_apart : first_guesses[static_cast<std::size_t>(what)]);
    if (const auto text = is_new ? support::read_cache(support::entry_kind::rates, key_of(what, device)) : std::nullopt)
      std::from_chars(text->data(), text->data() + text->size(), found->second);
    return found->second;
  }

  std::mutex mutex_;
  std::map<std::pair<step_kind, const accelerator*>, double> seconds_;
};

/// Never destroyed, since a helper uses it.
step_times& known_times() {
  static auto* const only = new step_times;
  return *only;
}

/// How many times a small kernel's time the step takes.
double weight_of(step_kind what, const variant& code) {
  constexpr double instructions_of_equal_cost = 1000;
  return what == step_kind::build ? 1 + code.kernel.size() / instructions_of_equal_cost : 1;
}

/// By the program's other kernels once any has run on the device, and until then by the models of the hardware.
bool is_promising(const accelerator& device, kernel_state& code) {
  constexpr double much_faster = 2;
  const double seen = state_of(device).best_speedup;
  return (seen > 0 ? seen : guess_item_seconds_roughly(code.traits) / code.learned.first_guess(device)) > much_faster;
}

planned_step plan_step(step_kind what, accelerator* device, kernel_state& code) {
  const double seconds = known_times().expected(what, device) * weight_of(what, code);
  return {what, device, {seconds, what >= step_kind::probe && is_promising(*device, code)}};
}

}  // namespace

preparation::preparation(const launch_request& call)
    : cpu_devices_(call.wanted.cpu_devices),
      allow_inexact_(call.wanted.allow_inexact),
      dump_folder_(call.wanted.dump_folder),
      name_(call.source.name),
      range_(call.range) {}

std::optional<planned_step> preparation::step_for(accelerator& device, kernel_state& code, std::string& reason) {
  reason = failure_;
  if (device.info().shares_host_cores && !cpu_devices_) reason = "it is the host's own cores again";
  if (reason.empty() && is_another_ranks(device)) reason = belongs_to_another_rank;
  if (reason.empty()) reason = why_unable(device, code);
  if (reason.empty()) reason = why_twin(device, found.able);
  if (!reason.empty()) return std::nullopt;
  if (!device.has_connected()) return plan_step(step_kind::connect, &device, code);
  if (needs_probe(device, code, allow_inexact_)) {
    if (!device.knows_exactness()) return plan_step(step_kind::probe, &device, code);
    reason = why_distrusted(device, code, allow_inexact_);
  }
  if (!reason.empty() || code.compiled.find(device) != nullptr) return std::nullopt;
  if (!was_built_before_) was_built_before_ = code.learned.was_built_for(device);
  return plan_step(*was_built_before_ ? step_kind::load : step_kind::build, &device, code);
}

std::optional<planned_step> preparation::next_step(kernel_state& code) {
  if (!devices::is_discovered()) return plan_step(step_kind::discover, nullptr, code);
  for (const auto& all = devices::discover().accelerators; next_device_ < all.size(); ++next_device_) {
    accelerator& device = *all[next_device_];
    std::string reason;
    if (const std::optional<planned_step> step = step_for(device, code, reason)) return step;
    if (reason.empty()) {
      found.able.push_back(&device);
    } else {
      found.left_out.push_back({device.id(), std::move(reason)});
    }
    was_built_before_.reset();
    failure_.clear();
  }
  for (omission& absent : absent_backends({.automatic = true, .devices_text = "auto"}))
    found.left_out.push_back(std::move(absent));
  return std::nullopt;
}

scheduler::preparation_step preparation::take(const planned_step& step, kernel_state& code) {
  const support::clock::time_point began = support::clock::now();
  step_kind what = step.what;
  try {
    if (what == step_kind::discover) {
      devices::discover();
    } else if (what == step_kind::connect) {
      step.device->connect();
    } else if (what == step_kind::probe) {
      step.device->exactness();
    } else {
      report uncounted;
      devices::executable& built = code.compiled.get(*step.device, {dump_folder_, name_}, uncounted);
      static_cast<devices::accelerator_code&>(built).chooser().prepare(*step.device->connect(), range_);
      what = built.from_cache ? step_kind::load : step_kind::build;
      if (step.what == step_kind::build) code.learned.note_built_for(*step.device);
    }
  } catch (const std::exception& failure) {
    failure_ = could_not_build(failure);
  }
  const double seconds = support::seconds_between(began, support::clock::now());
  if (failure_.empty()) known_times().note(what, step.device, seconds / weight_of(what, code));
  return {seconds, step.cost.is_promising};
}

}  // namespace yoke::runtime
