#include "scheduler/simulator.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "balance.hpp"

namespace yoke::testing {

using scheduler::interval;

simulator::simulator(std::vector<simulated_device> machine, simulated_kernel work)
    : devices(std::move(machine)), kernel(std::move(work)) {}

scheduler::workload simulator::workload() const {
  const auto items = static_cast<double>(kernel.items);
  return {.total = kernel.items,
          .items = {0, kernel.items},
          .irregular = static_cast<bool>(kernel.cost_up_to),
          .data = {{.read = kernel.bytes_in * items, .written = kernel.bytes_out * items}}};
}

std::vector<scheduler::device_model> simulator::models() const {
  std::vector<scheduler::device_model> result;
  for (const simulated_device& device : devices) {
    scheduler::device_model model{.key = result.size(),
                                  .item_seconds = device.item_seconds * device.guess_error,
                                  .launch_seconds = device.launch_seconds,
                                  .fill = device.fill};
    if (device.link_bytes_per_second > 0) model.byte_seconds = 1 / device.link_bytes_per_second;
    if (model.key > 0) {
      model.depth = model.byte_seconds > 0 ? 3 : 2;
      model.most_seconds = 0.1;
    }
    result.push_back(model);
  }
  return result;
}

double simulator::end_of_compute(std::size_t device, interval chunk, double start, bool shared) {
  const simulated_device& truth = devices[device];
  const auto items = static_cast<double>(kernel.items);
  const auto up_to = [&](std::int64_t at) { return items * kernel.cost_up_to(static_cast<double>(at) / items); };
  const auto size = static_cast<double>(chunk.size());
  const double cost = kernel.cost_up_to ? up_to(chunk.last) - up_to(chunk.first) : size;
  double seconds = cost * std::max(1.0, static_cast<double>(truth.fill) / size) * truth.item_seconds;
  seconds *=
      (shared ? truth.slowdown_when_shared : 1) * (1 + noise * std::uniform_real_distribution(-1.0, 1.0)(random_));
  // Even back to back, a chunk leaves the device idle for a part of a launch.
  seconds += truth.launch_seconds / 4 + (device == 1 ? std::exchange(freak_seconds, 0) : 0);
  const double at_full_speed = std::clamp(truth.throttles_at - start, 0.0, seconds);
  return start + at_full_speed + (seconds - at_full_speed) * truth.throttling;
}

simulated_launch simulator::run(scheduler::policy& policy, bool shared) {
  struct engines {
    double in = 0, compute = 0, out = 0;  // When each is free.
    std::size_t in_flight = 0;
  };
  const std::vector<scheduler::device_model> model = models();
  std::vector<engines> state(devices.size());
  simulated_launch result{.seen = std::vector<scheduler::observation>(devices.size()), .chunks = {}};
  std::multimap<double, std::size_t> endings;
  for (double now = 0;;) {
    for (std::size_t k = 0; k < devices.size(); ++k) {
      for (engines& own = state[k]; own.in_flight < model[k].depth; ++own.in_flight) {
        const std::optional<interval> chunk = policy.next(k, now);
        if (!chunk) break;
        const double link = static_cast<double>(chunk->size()) * model[k].byte_seconds;
        own.in = std::max(own.in, now + 0.75 * devices[k].launch_seconds) + kernel.bytes_in * link;
        const double start = std::max(own.in, own.compute);
        own.compute = end_of_compute(k, *chunk, start, shared);
        own.out = std::max(own.out, own.compute) + kernel.bytes_out * link;
        endings.emplace(own.out, k);
        result.seen[k].add_chunk(model[k], chunk->size(), own.compute - start);
        result.chunks.push_back(*chunk);
        if (k > 0) result.longest_chunk_seconds = std::max(result.longest_chunk_seconds, own.compute - start);
      }
    }
    if (endings.empty()) return result;
    const auto [when, device] = *endings.begin();
    endings.erase(endings.begin());
    result.seconds = now = when;
    --state[device].in_flight;
    policy.finished(device, now);
  }
}

simulated_launch simulator::launch(bool all_named) {
  const scheduler::workload work = workload();
  const scheduler::decision taken =
      all_named ? scheduler::use_all(known, work, models()) : scheduler::choose(known, work, models(), true);
  const auto policy = scheduler::policy_for(work, taken);
  simulated_launch result = run(*policy, taken.is_shared());
  scheduler::learn(known, work, taken, result.seen, result.seconds);
  return result;
}

double simulator::static_seconds(const std::vector<double>& weights) {
  scheduler::decision fixed{models(), scheduler::split_work(workload(), weights, false)};
  for (std::size_t k = 0; k < devices.size(); ++k) {
    fixed.devices[k].item_seconds = devices[k].item_seconds;
    fixed.devices[k].measured = true;
    fixed.devices[k].most_seconds = INFINITY;
  }
  const double usual = std::exchange(noise, 0);
  const double seconds =
      run(*scheduler::fixed_shares(workload(), fixed.devices, fixed.shares), fixed.is_shared()).seconds;
  noise = usual;
  return seconds;
}

double simulator::best_static_seconds() {
  // For a deadline, each device in turn takes the most that it can end by then. The deadline is bisected.
  const auto end_of = [&](std::size_t device, interval share) {
    std::vector<interval> shares(devices.size());
    shares[device] = share;
    std::vector<scheduler::device_model> truth = models();
    truth[device].item_seconds = devices[device].item_seconds;
    truth[device].most_seconds = INFINITY;
    return run(*scheduler::fixed_shares(workload(), truth, shares), true).seconds;
  };
  double best = INFINITY;
  for (std::size_t k = 0; k < devices.size(); ++k) {
    std::vector<double> weights(devices.size());
    weights[k] = 1;
    best = std::min(best, static_seconds(weights));
  }
  const double usual = std::exchange(noise, 0);
  for (double too_soon = 0; best - too_soon > 1e-4 * best;) {
    const double deadline = (too_soon + best) / 2;
    std::int64_t first = 0;
    for (std::size_t k = 0; k < devices.size(); ++k) {
      std::int64_t fits = first;
      for (std::int64_t too_far = kernel.items + 1; too_far - fits > 1;) {
        const std::int64_t middle = (fits + too_far) / 2;
        (end_of(k, {first, middle}) <= deadline ? fits : too_far) = middle;
      }
      first = fits;
    }
    (first == kernel.items ? best : too_soon) = deadline;
  }
  noise = usual;
  return best;
}

}  // namespace yoke::testing
