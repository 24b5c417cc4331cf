// The efficiency of each schedule on two devices with one core each.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <array>
#include <atomic>
#include <future>
#include <numeric>

#include "one_core_each.hpp"
#include "suite/kernels.hpp"
#include "suite/race.hpp"

namespace {

struct setting {
  std::array<std::string, 2> devices{"host", "opencl:0"};
  double size = 2;
  int rounds = 21;
};

/// Each device's time for the whole of its own problem while the other works too. No schedule can beat that pace.
std::array<double, 2> side_by_side(const std::function<void()>& first, const std::function<void()>& second) {
  std::atomic<int> waiting_for = 2;
  const auto mean_seconds = [&](const std::function<void()>& launch) {
    suite::timings seconds = suite::race({&launch, 1}, 1)[0];
    for (--waiting_for; waiting_for > 0;) {
      const double next = suite::race({&launch, 1}, 1)[0][0];
      if (waiting_for > 0) seconds.push_back(next);
    }
    return std::reduce(seconds.begin(), seconds.end()) / static_cast<double>(seconds.size());
  };
  auto other = std::async(std::launch::async, [&] {
    bench::pin_to_core(1);
    return mean_seconds(second);
  });
  return {mean_seconds(first), other.get()};
}

template <class Problem>
void compare(const char* name, const setting& given) {
  Problem problem(given.size);
  const std::string both = given.devices[0] + ',' + given.devices[1];
  std::vector<std::function<void()>> launches;
  for (const yoke::options& settings : {yoke::options{.devices = given.devices[0]},
                                        {.devices = given.devices[1]},
                                        {.devices = both, .schedule = yoke::schedule::adaptive},
                                        {.devices = both, .schedule = yoke::schedule::farm},
                                        {.devices = both, .schedule = yoke::schedule::even}})
    launches.emplace_back([&problem, settings] { solve(problem, settings); });
  suite::race(launches, 1);
  bench::pin_apart();
  suite::race(launches, 2);

  Problem twin(given.size);
  suite::timings unscheduled;
  launches.emplace_back([&] {
    const auto [a, b] = side_by_side(launches[0], [&] { solve(twin, {.devices = given.devices[1]}); });
    unscheduled.push_back(1 / (1 / a + 1 / b));
  });
  const std::vector<suite::timings> seconds = suite::race(launches, given.rounds);
  const std::span alone(seconds.data(), 2);
  const std::array medians{suite::median(alone[0]), suite::median(alone[1])};
  fmt::print("| {} | {:.1f} | {:.1f} | {:.2f} | {:.3f} | {:.3f} | {:.3f} | {:.3f} |\n", name, 1e3 * medians[0],
             1e3 * medians[1], suite::efficiency(alone.subspan(medians[0] < medians[1] ? 0 : 1, 1), seconds[2]),
             suite::efficiency(alone, seconds[2]), suite::efficiency(alone, seconds[3]),
             suite::efficiency(alone, seconds[4]), suite::efficiency(alone, unscheduled));
  std::fflush(stdout);
}

int run(int argc, char** argv) {
  CLI::App app("Times each schedule on two devices with one core each.");
  setting given;
  app.add_option("devices", given.devices, "The first must compute on the calling thread: host, or PoCL's basic");
  app.add_option("--size", given.size, "Multiplies the work")->check(CLI::Range(1e-6, 16.0));
  app.add_option("--rounds", given.rounds)->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  bench::use_one_thread_each();

  fmt::print(
      "| kernel | {}, ms | {}, ms | speed-up | adaptive | farm | even | ceiling |\n|---|---|---|---|---|---|---|---|\n",
      given.devices[0], given.devices[1]);
  compare<suite::mandelbrot>("Mandelbrot", given);
  compare<suite::black_scholes>("Black-Scholes", given);
  compare<suite::nbody>("N-body", given);
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(run, argc, argv); }
