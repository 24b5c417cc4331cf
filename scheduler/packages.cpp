// The policies that ignore the devices' speeds: fixed shares, and the farm.

#include <algorithm>
#include <cmath>

#include "pace.hpp"
#include "policy.hpp"

namespace yoke::scheduler {
namespace {

class packages final : public policy {
 public:
  packages(const workload& work, std::span<const device_model> devices, std::span<const interval> first, interval queue,
           std::int64_t package)
      : queue_(queue), package_(package) {
    workers_.reserve(devices.size());
    for (std::size_t k = 0; k < devices.size(); ++k) {
      worker& added = workers_.emplace_back(worker{{work, devices[k], first[k]}, first[k], first[k].size() > 0});
      const cost& time = added.speed.planned;
      const double pieces = time.overlaps ? std::max(1.0, std::floor(std::sqrt(time.exposed() / time.chunk))) : 1;
      added.piece = std::max(static_cast<double>(first[k].size()) / pieces, static_cast<double>(devices[k].fill));
    }
  }

  std::optional<interval> next(std::size_t device, double now) override {
    worker& own = workers_[device];
    // One package ahead hides a device's launches. More would only be taken from faster devices.
    if (own.rest.size() == 0 && own.takes_part && own.speed.in_flight() <= 1) {
      own.rest = {queue_.first, queue_.first + std::min(package_, queue_.size())};
      queue_.first = own.rest.last;
    }
    if (own.rest.size() == 0) return std::nullopt;
    const bool at_once = own.rest.size() <= std::min(own.speed.longest(now), whole_items(1.5 * own.piece));
    const std::int64_t items = at_once ? own.rest.size() : std::min(own.rest.size(), own.speed.fitted(own.piece, now));
    own.speed.started(items, now);
    own.rest.first += items;
    return interval{own.rest.first - items, own.rest.first};
  }

  void finished(std::size_t device, double when) override { workers_[device].speed.finished(when); }
  void drop(std::size_t /*device*/) override {}
  [[nodiscard]] bool has_more(std::size_t device) const override {
    return workers_[device].rest.size() > 0 || (workers_[device].takes_part && queue_.size() > 0);
  }

 private:
  struct worker {
    pace speed;
    interval rest;  ///< Of its present package.
    bool takes_part;
    double piece = 0;  ///< The size of chunk that overlaps its copies best.
  };

  std::vector<worker> workers_;
  interval queue_;
  std::int64_t package_;
};

}  // namespace

std::unique_ptr<policy> fixed_shares(const workload& work, std::span<const device_model> devices,
                                     std::span<const interval> shares) {
  return std::make_unique<packages>(work, devices, shares, interval{}, 0);
}

std::unique_ptr<policy> farm(const workload& work, std::span<const device_model> devices,
                             std::span<const interval> shares) {
  constexpr std::int64_t packages_per_device = 32;
  const std::int64_t units = (work.items.size() - 1) / work.unit + 1;
  const std::int64_t taking_part = std::count_if(shares.begin(), shares.end(), [](interval i) { return i.size() > 0; });
  const std::int64_t package = ((units - 1) / (packages_per_device * taking_part) + 1) * work.unit;
  interval queue = work.items;
  std::vector<interval> first(shares.begin(), shares.end());
  for (interval& own : first) {
    if (own.size() == 0) continue;
    own = {queue.first, queue.first + std::min(package, queue.size())};
    queue.first = own.last;
  }
  return std::make_unique<packages>(work, devices, first, queue, package);
}

}  // namespace yoke::scheduler
