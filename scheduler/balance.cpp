#include "balance.hpp"

#include <algorithm>

namespace yoke::scheduler {
namespace {

std::vector<interval> ending_together(const workload& work, std::span<const device_model> devices, bool all_used) {
  // A share's time is not linear in its size, so lines are fitted to the shares of the round before.
  constexpr int rounds = 6;
  std::vector<interval> shares(devices.size(), work.items);
  std::vector<capacity> lines(devices.size());
  std::vector<double> weights(devices.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t k = 0; k < devices.size(); ++k) {
      if (shares[k].size() == 0) continue;
      const cost time = cost_of(work, devices[k], shares[k], horizon::long_run);
      lines[k] = {time.startup(), static_cast<double>(shares[k].size()) / (time.seconds() - time.startup())};
    }
    const double end = common_end(lines, static_cast<double>(work.items.size()));
    for (std::size_t k = 0; k < devices.size(); ++k) {
      const bool too_slow =
          lines[k].start + devices[k].item_seconds * static_cast<double>(devices[k].fill) > 1.01 * end;
      weights[k] = std::max(0.0, end - lines[k].start) * lines[k].rate * (too_slow && round > 0 ? 1e-12 : 1);
    }
    shares = split_work(work, weights, all_used);
  }
  return shares;
}

}  // namespace

std::vector<interval> split_work(const workload& work, std::span<const double> weights, bool all_used) {
  const std::int64_t units = (work.items.size() - 1) / work.unit + 1;
  std::vector<interval> shares = split_in_proportion(units, weights);
  std::int64_t from = 0;
  const auto position = [&](std::int64_t unit) {
    return unit == units ? work.items.last : work.items.first + unit * work.unit;
  };
  for (std::size_t k = 0; k < shares.size(); ++k) {
    const auto later = static_cast<std::int64_t>(shares.size() - 1 - k);
    const std::int64_t to =
        all_used ? std::min(units, std::max(from + 1, std::min(shares[k].last, units - later))) : shares[k].last;
    shares[k] = {position(from), position(to)};
    from = to;
  }
  return shares;
}

std::vector<interval> balance(const workload& work, std::span<const device_model> devices, bool all_used) {
  constexpr double tolerated = 1.08;
  std::vector<interval> best = ending_together(work, devices, all_used);
  std::vector<double> before;
  for (const device_model& device : devices)
    before.push_back(device.key < work.previous.size() ? work.previous[device.key] : 0);
  if (std::count_if(before.begin(), before.end(), [](double part) { return part > 0; }) < 2) return best;
  std::vector<interval> kept = split_work(work, before, all_used);
  const auto time = [&](const auto& shares) { return makespan(work, devices, shares, horizon::long_run); };
  return time(kept) <= tolerated * time(best) ? kept : best;
}

double makespan(const workload& work, std::span<const device_model> devices, std::span<const interval> shares,
                horizon view) {
  double longest = 0;
  for (std::size_t k = 0; k < devices.size(); ++k) {
    if (shares[k].size() > 0) longest = std::max(longest, cost_of(work, devices[k], shares[k], view).seconds());
  }
  return longest;
}

double common_end(std::vector<capacity> devices, double items) {
  std::sort(devices.begin(), devices.end(), [](const capacity& a, const capacity& b) { return a.start < b.start; });
  double end = std::numeric_limits<double>::infinity();
  double rate = 0;
  double missed = 0;  // The items that the devices so far lose by starting after the first.
  for (const capacity& device : devices) {
    if (device.start >= end) break;
    rate += device.rate;
    missed += (device.start - devices.front().start) * device.rate;
    end = devices.front().start + (items + missed) / rate;
  }
  return end;
}

}  // namespace yoke::scheduler
