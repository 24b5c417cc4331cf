// Neighbours work towards each other, so the border between two shares settles where they meet, and each device's items
// stay together. A device that runs out takes from the far end of whoever would end last.
//
// Three or more devices cannot all meet. On an irregular kernel their timings would then tell more about their items
// than about their speeds, so they all take from the front of one queue, unless buffers tie them to their shares.

#include <algorithm>
#include <cmath>
#include <utility>

#include "balance.hpp"
#include "pace.hpp"
#include "policy.hpp"

namespace yoke::scheduler {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

class adaptive_policy final : public policy {
 public:
  adaptive_policy(const workload& work, std::span<const device_model> devices, std::span<const interval> shares)
      : work_(work), expected_seconds_(makespan(work, devices, shares, horizon::this_launch)) {
    workers_.reserve(devices.size());
    for (std::size_t k = 0; k < devices.size(); ++k) {
      workers_.push_back({{work, devices[k], shares[k]}, shares[k], static_cast<double>(shares[k].size())});
    }
    const auto has_items = [](interval share) { return share.size() > 0; };
    const auto is_buffer = [](const data_use& use) {
      return !use.held.empty() && !use.stays_only_whole && use.read + use.written > 0;
    };
    if (work.irregular && std::count_if(shares.begin(), shares.end(), has_items) > 2 &&
        std::none_of(work.data.begin(), work.data.end(), is_buffer))
      queue_ = work.items;

    bool descends = false;
    for (worker& own : workers_) {
      own.dropped = own.rest.size() == 0;
      if (own.dropped) continue;
      own.descends = std::exchange(descends, !descends);
      const std::int64_t items = sized(own, own.share, own.rest.size(), 0);
      own.first_chunk = queue_ ? cut(*queue_, items, false) : cut(own.rest, items, own.descends);
      if (queue_) own.rest = {};
      own.latest = *own.first_chunk;
      own.speed.started(own.latest.size(), 0);
    }
  }

  std::optional<interval> next(std::size_t device, double now) override {
    worker& own = workers_[device];
    if (own.first_chunk) return std::exchange(own.first_chunk, std::nullopt);
    if (!has_more(device)) return std::nullopt;
    // A third chunk in flight only serves a device whose copies are a large part of its time.
    const cost& planned = own.speed.planned;
    if (own.speed.in_flight() >= 2 && planned.exposed() < own.share * own.speed.item_seconds(now) / 4)
      return std::nullopt;
    const std::optional<interval> chunk =
        queue_ || own.rest.size() > 0 ? continue_share(own, now) : take_over(own, now);
    if (chunk) {
      own.speed.started(chunk->size(), now, jumps(own, *chunk));
      own.latest = *chunk;
    }
    own.refused = !chunk && own.speed.in_flight() == 0;
    return chunk;
  }

  void finished(std::size_t device, double when) override {
    workers_[device].speed.finished(when);
    ++workers_[device].chunks_ended;
    for (worker& any : workers_) any.refused = false;
  }

  void drop(std::size_t device) override {
    workers_[device].dropped = true;
    for (worker& any : workers_) any.refused = false;
  }

  [[nodiscard]] bool has_more(std::size_t device) const override {
    return !workers_[device].dropped && (workers_[device].first_chunk || items_left() > 0);
  }

 private:
  struct worker {
    pace speed;
    interval rest;  ///< Of its share.
    double share;   ///< The items that it was planned to do.
    bool descends = false;
    std::optional<interval> first_chunk{};
    interval latest{};
    int chunks_ended = 0;
    bool refused = false;
    bool dropped = false;
  };

  static interval cut(interval& from, std::int64_t items, bool at_the_top) {
    if (at_the_top) return {from.last -= items, from.last + items};
    from.first += items;
    return {from.first - items, from.first};
  }

  static double end_of(const worker& own, std::int64_t items, double now) {
    return own.speed.free_at(now) +
           own.speed.item_seconds(now) * static_cast<double>(std::max(items, own.speed.model.fill));
  }

  /// Whether the chunk lies where the device's timings say nothing.
  [[nodiscard]] bool jumps(const worker& own, interval chunk) const {
    return work_.irregular && !queue_ && chunk.first != own.latest.last && chunk.last != own.latest.first;
  }

  [[nodiscard]] std::int64_t items_left() const {
    std::int64_t sum = queue_ ? queue_->size() : 0;
    for (const worker& any : workers_) sum += any.rest.size();
    return sum;
  }

  /// When the items that are left would end, with every device, or without one and those that have refused.
  [[nodiscard]] double projected_end(double now, const worker* without) const {
    std::vector<capacity> devices;
    for (const worker& any : workers_) {
      if (any.dropped || (without != nullptr && (&any == without || any.refused))) continue;
      devices.push_back({any.speed.free_at(now), 1 / any.speed.item_seconds(now)});
    }
    return common_end(std::move(devices), static_cast<double>(items_left()));
  }

  /// What the device should do of all that is left.
  [[nodiscard]] double fair_items(const worker& own, double now) const {
    return std::max(0.0, projected_end(now, nullptr) - own.speed.free_at(now)) / own.speed.item_seconds(now);
  }

  [[nodiscard]] bool all_others_refused(const worker& own) const {
    return std::all_of(workers_.begin(), workers_.end(),
                       [&](const worker& any) { return &any == &own || any.dropped || any.refused; });
  }

  /// The next chunk of a device that should do `fair` more items, out of `available`.
  [[nodiscard]] std::int64_t sized(const worker& own, double fair, std::int64_t available, double now,
                                   bool probes = false) const {
    const pace& speed = own.speed;
    const double launch_seconds = std::max(expected_seconds_, now);
    const double item_seconds = speed.cautious_item_seconds(now);
    // A part of what is left, so that a wrong estimate can still be mended.
    const double fair_seconds = fair * speed.item_seconds(now);
    const double dearest = speed.model.dearest_item_seconds;
    double wanted = fair_seconds / item_seconds / (!work_.irregular ? 2 : dearest > 0 ? 2.5 : 4);
    // Even if its chunks in flight meet the dearest items that it has known, the device must not end last.
    if (work_.irregular && dearest > 0) {
      const double seconds_left = std::max(expected_seconds_ - speed.free_at(now), fair_seconds / 2);
      wanted = std::min(wanted, seconds_left / dearest / (speed.model.depth > 1 ? 4 : 1.25));
    }

    // Work may hide anywhere in an irregular range, so it is cut as finely as a small part of the time pays for. A
    // device that holds several chunks hides most of a launch.
    const double paid = std::max(speed.model.core_seconds, speed.planned.chunk / (speed.model.depth > 1 ? 4 : 1));
    const double affordable = 0.01 * launch_seconds / paid;
    double pieces = work_.irregular ? std::clamp(1.5 * affordable, 4.0, 128.0) : std::clamp(affordable, 2.0, 8.0);
    if (speed.planned.overlaps) pieces = std::max(pieces, std::sqrt(speed.planned.exposed() / paid));
    if (!speed.model.measured) pieces = std::max(pieces, std::ldexp(64.0, work_.irregular ? 0 : -own.chunks_ended));
    wanted = std::min({wanted, std::max(own.share, fair / 4) / pieces, probes ? 0 : speed.items_known_nearby()});

    const double least = std::max(static_cast<double>(speed.model.fill),
                                  std::max(4 * paid, work_.irregular ? 0 : 0.004 * launch_seconds) / item_seconds);
    const std::int64_t items = speed.fitted(
        fair < 1.5 * least ? std::max(fair, static_cast<double>(speed.model.fill)) : std::max(wanted, least), now);
    const bool leaves_a_scrap = static_cast<double>(available - items) < least / 2 && available <= speed.longest(now);
    return leaves_a_scrap ? available : std::min(items, available);
  }

  /// What it would cost the device to bring the chunk's part of the buffers.
  [[nodiscard]] double moving_seconds(const worker& to, interval chunk) const {
    return cost_of(work_, to.speed.model, chunk, horizon::this_launch).moving;
  }

  std::optional<interval> continue_share(worker& own, double now) {
    const double fair = fair_items(own, now);
    interval& rest = queue_ ? *queue_ : own.rest;
    const std::int64_t items = sized(own, fair, rest.size(), now);
    if (own.speed.in_flight() > 0 && static_cast<double>(items) > 1.25 * fair + 1) return std::nullopt;
    if (end_of(own, items, now) > projected_end(now, &own) && !all_others_refused(own)) return std::nullopt;
    return cut(rest, items, own.descends && !queue_);
  }

  std::optional<interval> take_over(worker& own, double now) {
    const auto end_of_share = [&](const worker& any) {
      if (any.rest.size() == 0) return -never;
      return any.dropped ? never : end_of(any, any.rest.size(), now);
    };
    // Going on from its latest chunk keeps the device's items together, and its timings valid.
    const auto urgency = [&](const worker& any) {
      const std::int64_t edge = any.descends ? any.rest.first : any.rest.last;
      return (end_of_share(any) - now) * (edge == own.latest.first || edge == own.latest.last ? 2 : 1);
    };
    worker& behind = *std::max_element(workers_.begin(), workers_.end(),
                                       [&](const worker& a, const worker& b) { return urgency(a) < urgency(b); });
    interval rest = behind.rest;
    const double moving = moving_seconds(own, rest) / static_cast<double>(rest.size());
    const double lag = end_of_share(behind) - own.speed.free_at(now);
    const double evens_out =
        behind.dropped ? never : lag / (own.speed.item_seconds(now) + moving + behind.speed.item_seconds(now));
    const double fair = std::max(0.0, std::min(moving > 0 ? evens_out : never, fair_items(own, now)));
    const std::int64_t far_end = behind.descends ? rest.first : rest.last;
    const bool probes = jumps(own, {far_end, far_end});
    const interval chunk = cut(rest, sized(own, fair, rest.size(), now, probes), !behind.descends);

    // Buffers do not follow every jitter of the timings.
    const bool worth_moving = moving == 0 || evens_out * behind.speed.item_seconds(now) > 0.05 * expected_seconds_;
    const double end = end_of(own, chunk.size(), now) + moving * static_cast<double>(chunk.size());
    const bool helps = end < end_of_share(behind) && (moving > 0 || end <= projected_end(now, &own));
    if (own.speed.in_flight() > 0 && static_cast<double>(chunk.size()) > 1.25 * fair + 1) return std::nullopt;
    if (!(helps && worth_moving) && !all_others_refused(own)) return std::nullopt;
    behind.rest = rest;
    return chunk;
  }

  const workload work_;
  const double expected_seconds_;
  std::vector<worker> workers_;
  std::optional<interval> queue_;
};

}  // namespace

std::unique_ptr<policy> adaptive(const workload& work, std::span<const device_model> devices,
                                 std::span<const interval> shares) {
  return std::make_unique<adaptive_policy>(work, devices, shares);
}

}  // namespace yoke::scheduler
