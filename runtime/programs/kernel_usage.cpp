#include "programs/kernel_usage.hpp"

#include <algorithm>

#include "history.hpp"

namespace yoke::runtime {
namespace {

constexpr auto unordered = std::memory_order_relaxed;

constexpr double quickest_launch = 10e-6;

constinit std::atomic<std::uint16_t> present_epoch = 0;

std::size_t slot_for(std::int64_t items) { return static_cast<std::size_t>(scheduler::size_class_of(items)); }

}  // namespace

void kernel_usage::note_host_run(std::int64_t items, double computing, double seconds) {
  // However many brief launches a program makes, no accelerator can shorten them.
  if (seconds >= quickest_launch) host_seconds_.store(host_seconds() + seconds, unordered);
  host_item_seconds_.store(computing / static_cast<double>(items), unordered);
}

double kernel_usage::expected_host_seconds(std::int64_t items) const {
  return host_item_seconds_.load(unordered) * static_cast<double>(items);
}

bool kernel_usage::is_brief(std::int64_t items) const {
  const double expected = expected_host_seconds(items);
  return expected > 0 && expected < quickest_launch;
}

double kernel_usage::take_unreported_seconds() {
  constexpr double least = 1e-3;
  const double all = host_seconds();
  if (all - reported_seconds_.load(unordered) < least) return 0;
  return std::max(0.0, all - reported_seconds_.exchange(all, unordered));
}

void kernel_usage::note_verdict(std::int64_t items, std::optional<verdict> taken, double planning_seconds) {
  constexpr double longest_planning = 200e-6;
  timed_verdict& own = verdicts_[slot_for(items)];
  own.seconds_left.store(taken ? static_cast<float>(200 * std::min(planning_seconds, longest_planning)) : 0, unordered);
  if (!taken) return;
  own.epoch.store(present_epoch.load(unordered), unordered);
  own.device.store(static_cast<std::uint16_t>(taken->device), unordered);
  own.bytes_away.store(taken->bytes_away, unordered);
}

std::optional<verdict> kernel_usage::verdict_for(std::int64_t items) const {
  const timed_verdict& own = verdicts_[slot_for(items)];
  if (own.seconds_left.load(unordered) <= 0 || own.epoch.load(unordered) != present_epoch.load(unordered))
    return std::nullopt;
  return verdict{own.device.load(unordered), own.bytes_away.load(unordered)};
}

void kernel_usage::end_all_verdicts() { ++present_epoch; }

void kernel_usage::count_against_verdict(std::int64_t items, double seconds) {
  std::atomic<float>& left = verdicts_[slot_for(items)].seconds_left;
  left.store(left.load(unordered) - static_cast<float>(seconds), unordered);
}

}  // namespace yoke::runtime
