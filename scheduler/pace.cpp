#include "pace.hpp"

#include <algorithm>
#include <cmath>

namespace yoke::scheduler {
namespace {

/// A chunk that is this many times slower than expected is believed only if the next is slow too.
constexpr double surprise = 4;

/// The first chunk of a kernel that the device has not been timed on, which must be short even if the guess is bad.
std::int64_t probe_for(const workload& work, const device_model& device) {
  constexpr double margin = 30;
  constexpr std::int64_t worth_a_queue = 256;
  const std::int64_t least = std::max(device.fill, device.depth > 1 ? worth_a_queue : 1);
  if (work.irregular && !device.measured) return least;
  // What was measured may have been other data, or other bounds of a loop.
  const double doubt = !device.measured ? margin : work.irregular ? surprise : 1;
  return std::max(least, whole_items(device.most_seconds / doubt / device.item_seconds));
}

}  // namespace

std::int64_t whole_items(double items) { return static_cast<std::int64_t>(std::clamp(items, 0.0, 0x1p62)); }

pace::pace(const workload& work, const device_model& device, interval share)
    : model(device),
      planned(cost_of(work, device, share.size() > 0 ? share : work.items, horizon::this_launch)),
      step_((device.step + work.unit - 1) / work.unit * work.unit),
      probe_(probe_for(work, device)),
      trusted_(work.irregular ? work.total / 64 : work.total),
      worth_a_launch_(
          std::max(16 * planned.chunk, work.is_opaque ? std::min(128 * planned.chunk, device.most_seconds / 32) : 0)),
      seconds_((planned.seconds() - planned.startup()) /
               static_cast<double>(std::max(share.size() > 0 ? share.size() : work.items.size(), device.fill))),
      latest_item_seconds_(seconds_) {}

void pace::started(std::int64_t items, double now, bool elsewhere) {
  flying_.push_back({static_cast<double>(std::max(items, model.fill)), now, elsewhere});
}

double pace::oldest_began() const {
  return std::max(last_end_, flying_.front().since + (largest_ended_ == 0 ? planned.startup() : planned.chunk));
}

void pace::finished(double when) {
  constexpr double fading = 0.4;
  const auto [items, since, elsewhere] = flying_.front();
  const double took = std::max({when - oldest_began(), (when - std::max(since, last_end_)) / 2, 1e-9});
  const double expected = items * seconds_ / items_;
  const bool slow = took > surprise * expected;
  if (elsewhere || (largest_ended_ == 0 && model.measured)) {
    seconds_ = expected;
    items_ = items;
  }
  seconds_ = fading * seconds_ + (slow && !latest_was_slow_ ? surprise * expected : took);
  items_ = fading * items_ + items;
  latest_item_seconds_ = took / items;
  known_nearby_ = elsewhere ? items : known_nearby_ + items;
  latest_was_slow_ = slow;
  largest_ended_ = std::max(largest_ended_, whole_items(items));
  last_end_ = std::max(last_end_, when);
  flying_.pop_front();
}

double pace::item_seconds(double now) const {
  return std::max(seconds_ / items_, flying_.empty() ? 0 : (now - oldest_began()) / flying_.front().items);
}

double pace::cautious_item_seconds(double now) const { return std::max(item_seconds(now), latest_item_seconds_); }

double pace::items_known_nearby() const {
  return std::any_of(flying_.begin(), flying_.end(), [](const flight& f) { return f.elsewhere; }) ? 0 : known_nearby_;
}

double pace::free_at(double now) const {
  if (flying_.empty()) return now + (largest_ended_ == 0 ? planned.startup() : planned.chunk);
  double end = oldest_began();
  for (const flight& chunk : flying_) end += chunk.items * item_seconds(now);
  return std::max(end, now + planned.chunk);
}

std::int64_t pace::longest(double now) const {
  constexpr double growth = 4;
  if (std::isinf(model.most_seconds)) return model.most_items;
  const std::int64_t tried = std::max(probe_, whole_items(growth * static_cast<double>(largest_ended_)));
  const auto items_in = [&](double seconds) {
    return std::max(model.fill, whole_items(seconds / cautious_item_seconds(now)));
  };
  const std::int64_t worth_a_launch = items_in(worth_a_launch_);
  return std::min({model.most_items, tried, items_in(model.most_seconds), std::max(trusted_, worth_a_launch)});
}

std::int64_t pace::fitted(double wanted, double now) const {
  const std::int64_t most = longest(now);
  if (most < step_) return std::clamp<std::int64_t>(whole_items(wanted), 1, most);
  return std::clamp<std::int64_t>(whole_items(wanted / static_cast<double>(step_) + 0.5), 1, most / step_) * step_;
}

}  // namespace yoke::scheduler
