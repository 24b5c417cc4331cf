// The adaptive schedule on simulated machines. Each case prints its figures, which docs/performance.md records.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "scheduler/simulator.hpp"

namespace yoke::testing {
namespace {

constexpr double nanosecond = 1e-9;

const simulated_device host{.item_seconds = 50 * nanosecond, .fill = 512};

simulated_device gpu(double times_the_host, double link_gigabytes, double guess_error) {
  return {host.item_seconds / times_the_host, guess_error, 30e-6, link_gigabytes * 1e9, 16384};
}

std::vector<simulated_device> machine_named(const std::string& name) {
  if (name == "laptop") {
    // The two share a budget of power.
    simulated_device cores = host;
    cores.slowdown_when_shared = 1.15;
    return {cores, {host.item_seconds / 2, 0.3, 80e-6, 0, 8192, 1.1}};
  }
  if (name == "pcie") return {host, gpu(50, 12, 4)};
  if (name == "eight_gpus") {
    return {host,           gpu(4, 6, 1),   gpu(30, 24, 3), gpu(9, 12, 0.4), gpu(16, 12, 2),
            gpu(2, 3, 0.2), gpu(50, 24, 1), gpu(12, 6, 5),  gpu(22, 12, 0.7)};
  }
  simulated_device hot = gpu(3, 12, 1);
  hot.throttles_at = 0.25;
  hot.throttling = 4;
  return {host, hot};
}

simulated_kernel kernel_named(const std::string& name) {
  constexpr std::int64_t items = 50'000'000;
  if (name == "regular") return {items, 4, 4};
  if (name == "transfers") return {items, 64, 16};
  if (name == "ramp") return {items, 4, 4, [](double x) { return x * x; }};
  // Nine tenths of the work lie in a fifth of the range, off its centre.
  return {items, 4, 4, [](double x) {
            const double hill = std::clamp((x - 0.55) / 0.2, 0.0, 1.0);
            return 0.1 * x + 0.45 * (1 - std::cos(std::numbers::pi * hill));
          }};
}

double mean_seconds(simulator& machine, int launches) {
  double sum = 0;
  for (int k = 0; k < launches; ++k) sum += machine.launch().seconds;
  return sum / launches;
}

using simulated = ::testing::TestWithParam<std::tuple<std::string, std::string>>;

TEST_P(simulated, adaptive_comes_within_a_twentieth_of_the_best_static_split) {
  const auto& [machine_name, kernel_name] = GetParam();
  simulator machine(machine_named(machine_name), kernel_named(kernel_name));
  const double best = machine.best_static_seconds();
  const simulated_launch first = machine.launch();
  mean_seconds(machine, 4);
  const double warm = mean_seconds(machine, 200);
  fmt::print("simulated {} {}: first launch {:.2f}, warm {:.2f}\n", machine_name, kernel_name, best / first.seconds,
             best / warm);
  EXPECT_GE(best / warm, 0.95);
  EXPECT_LT(first.longest_chunk_seconds, 1);
}

INSTANTIATE_TEST_SUITE_P(machines, simulated,
                         ::testing::Combine(::testing::Values("laptop", "pcie", "eight_gpus", "throttling"),
                                            ::testing::Values("regular", "transfers", "ramp", "hill")),
                         [](const auto& test) { return std::get<0>(test.param) + "_" + std::get<1>(test.param); });

TEST(simulated_auto, it_is_never_much_slower_than_the_best_single_device) {
  simulated_device crowded = host;
  crowded.slowdown_when_shared = 2.3;
  simulated_device rival = gpu(1, 0, 0.5);
  rival.slowdown_when_shared = 2.3;
  for (const auto& devices : {machine_named("laptop"), machine_named("pcie"), machine_named("eight_gpus"),
                              std::vector{host, gpu(50, 0.05, 1)}, std::vector{crowded, rival}}) {
    simulator machine(devices, kernel_named("regular"));
    for (machine.kernel.items = 1000; machine.kernel.items <= 100'000'000; machine.kernel.items *= 10) {
      double best = INFINITY;
      for (std::size_t k = 0; k < devices.size(); ++k) {
        std::vector<double> alone(devices.size());
        alone[k] = 1;
        best = std::min(best, machine.static_seconds(alone));
      }
      mean_seconds(machine, 10);
      EXPECT_LE(mean_seconds(machine, 300), std::max(1.03 * best, best + 2e-6))
          << devices.size() << " devices, link " << devices[1].link_bytes_per_second << ", " << machine.kernel.items;
    }
  }
}

TEST(simulated_auto, one_freak_timing_does_not_starve_a_device) {
  for (const int launches_before : {0, 1, 10}) {
    simulator machine({host, gpu(3, 12, 1)}, {1'000'000, 4, 4});
    for (int k = 0; k < launches_before; ++k) machine.launch();
    machine.freak_seconds = 5;
    EXPECT_GT(machine.launch().seconds, 5);
    machine.launch();
    for (int k = 0; k < 3; ++k) machine.launch();
    EXPECT_GT(machine.launch().seen[1].items, 650'000) << launches_before;
  }
}

TEST(simulated_auto, a_device_that_was_slow_for_a_while_is_found_again) {
  simulator machine({host, gpu(3, 12, 1)}, {1'000'000, 4, 4});
  machine.devices[1].throttling = 1000;
  mean_seconds(machine, 10);
  EXPECT_EQ(machine.launch().seen[1].items, 0);
  machine.devices[1].throttling = 1;
  mean_seconds(machine, 2000);
  EXPECT_LT(mean_seconds(machine, 50), 0.3 * machine.static_seconds({1, 0}));
}

TEST(simulated_auto, the_number_of_chunks_follows_the_time_and_not_the_items) {
  std::vector<std::size_t> chunks;
  for (const double scale : {1.0, 1e6}) {
    simulator machine({host, gpu(3, 0, 1)}, {static_cast<std::int64_t>(1e7 * scale)});
    for (simulated_device& device : machine.devices) device.item_seconds /= scale;
    mean_seconds(machine, 3);
    chunks.push_back(machine.launch(true).chunks.size());
  }
  EXPECT_LT(chunks[1], 2 * chunks[0]);
  EXPECT_LT(chunks[1], 100);
}

}  // namespace
}  // namespace yoke::testing
