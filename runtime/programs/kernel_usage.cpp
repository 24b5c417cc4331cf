#include "programs/kernel_usage.hpp"

#include <algorithm>

#include "history.hpp"

namespace yoke::runtime {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

constexpr double quickest_launch = 10e-6;

constinit std::atomic<std::uint16_t> present_epoch = 0;

std::size_t slot_for(std::int64_t items) { return static_cast<std::size_t>(scheduler::size_class_of(items)); }

}  // namespace

void kernel_usage::note_host_run(std::int64_t items, double computing, double seconds) {
  // However many brief launches a program makes, no accelerator can shorten them.
  if (seconds >= quickest_launch) host_seconds_.store(host_seconds() + seconds, relaxed);
  host_item_seconds_.store(computing / static_cast<double>(items), relaxed);
}

double kernel_usage::expected_host_seconds(std::int64_t items) const {
  return host_item_seconds_.load(relaxed) * static_cast<double>(items);
}

bool kernel_usage::is_brief(std::int64_t items) const {
  const double expected = expected_host_seconds(items);
  return expected > 0 && expected < quickest_launch;
}

double kernel_usage::take_unreported_seconds() {
  constexpr double least = 1e-3;
  const double all = host_seconds();
  if (all - reported_seconds_.load(relaxed) < least) return 0;
  return std::max(0.0, all - reported_seconds_.exchange(all, relaxed));
}

void kernel_usage::note_verdict(std::int64_t items, std::optional<verdict> taken, double planning_seconds) {
  constexpr double longest_planning = 200e-6;
  timed_verdict& own = verdicts_[slot_for(items)];
  own.seconds_left.store(taken ? static_cast<float>(200 * std::min(planning_seconds, longest_planning)) : 0, relaxed);
  if (!taken) return;
  own.epoch.store(present_epoch.load(relaxed), relaxed);
  own.device.store(static_cast<std::uint16_t>(taken->device), relaxed);
  own.bytes_away.store(taken->bytes_away, relaxed);
}

std::optional<verdict> kernel_usage::verdict_for(std::int64_t items) const {
  const timed_verdict& own = verdicts_[slot_for(items)];
  if (own.seconds_left.load(relaxed) <= 0 || own.epoch.load(relaxed) != present_epoch.load(relaxed))
    return std::nullopt;
  return verdict{own.device.load(relaxed), own.bytes_away.load(relaxed)};
}

void kernel_usage::end_all_verdicts() { ++present_epoch; }

void kernel_usage::count_against_verdict(std::int64_t items, double seconds) {
  std::atomic<float>& left = verdicts_[slot_for(items)].seconds_left;
  left.store(left.load(relaxed) - static_cast<float>(seconds), relaxed);
}

}  // namespace yoke::runtime
