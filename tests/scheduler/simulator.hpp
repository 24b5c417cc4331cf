#pragma once

// A discrete-event simulator of machines, which drives the scheduler's own code as the runtime does.

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "decision.hpp"
#include "policy.hpp"

namespace yoke::testing {

/// The truth about a device, which the scheduler has to find out.
struct simulated_device {
  double item_seconds = 0;  ///< For an item of cost 1.
  double guess_error = 1;   ///< The scheduler's first guess over that.
  double launch_seconds = 5e-6;
  double link_bytes_per_second = 0;  ///< 0 if it works in the host's memory.
  std::int64_t fill = 1;
  double slowdown_when_shared = 1;
  /// From this time in each launch on, it is slower by `throttling`.
  double throttles_at = 0;
  double throttling = 1;
};

struct simulated_kernel {
  std::int64_t items = 0;
  double bytes_in = 0;  ///< For each item.
  double bytes_out = 0;
  /// The cost of the items up to a fraction of the range, from 0 to 1. Empty if they all cost the same.
  std::function<double(double)> cost_up_to{};
};

struct simulated_launch {
  double seconds = 0;
  double longest_chunk_seconds = 0;
  std::vector<scheduler::observation> seen;
  std::vector<scheduler::interval> chunks;
};

/// The first device is the host. Each other has an engine for each direction of its link, and one that computes.
class simulator {
 public:
  simulator(std::vector<simulated_device> machine, simulated_kernel work);

  /// Under `auto`, or with every device named. Both learn.
  simulated_launch launch(bool all_named = false);
  simulated_launch run(scheduler::policy& policy, bool shared);
  /// With no noise, and with the true rates known, so that copies overlap as well as they can.
  double static_seconds(const std::vector<double>& weights);
  /// The least time of any split into one share for each device, in order, as found by search.
  double best_static_seconds();

  [[nodiscard]] scheduler::workload workload() const;
  [[nodiscard]] std::vector<scheduler::device_model> models() const;

  std::vector<simulated_device> devices;
  simulated_kernel kernel;
  scheduler::history known;
  double noise = 0.03;  ///< Each chunk's time varies by up to this part.
  /// If positive, the next chunk on device 1 takes this much longer.
  double freak_seconds = 0;

 private:
  double end_of_compute(std::size_t device, scheduler::interval chunk, double start, bool shared);

  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): every run simulates the same noise.
};

}  // namespace yoke::testing
