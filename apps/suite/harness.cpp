#include "suite/harness.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <yoke/machine.hpp>
#include <yoke/profile.hpp>

#include "suite/kernels.hpp"
#include "suite/race.hpp"

namespace suite {
namespace {

struct rival {
  std::string name;
  yoke::options settings;
};

/// The devices alone come first.
std::vector<rival> rivals_for(const std::string& kernel, const results& setting) {
  std::vector<rival> rivals;
  std::vector<std::string> ids;
  for (const device_name& device : setting.devices) {
    rivals.push_back({device.id, {.name = kernel, .devices = device.id, .schedule = yoke::schedule::adaptive}});
    ids.push_back(device.id);
  }
  if (ids.size() > 1) {
    for (const auto& [name, schedule] : {std::pair("even", yoke::schedule::even),
                                         {"predicted", yoke::schedule::predicted},
                                         {"farm", yoke::schedule::farm},
                                         {"adaptive", yoke::schedule::adaptive}})
      rivals.push_back(
          {name, {.name = kernel, .devices = fmt::format("{}", fmt::join(ids, ",")), .schedule = schedule}});
  }
  rivals.push_back({"auto", {.name = kernel, .devices = "auto", .schedule = yoke::schedule::adaptive}});
  return rivals;
}

/// Why a device that was asked to run a launch alone did not.
std::string why_not_alone(const yoke::report& launch) {
  if (!launch.failures.empty()) return launch.failures.front().reason;
  return launch.left_out.empty() ? "" : launch.left_out.front().reason;
}

template <class Problem>
kernel_figures measure_problem(const std::string& kernel, const results& setting) {
  const yoke::scoped_timer timer(kernel);
  Problem problem(setting.size);
  auto& result = problem.result();
  solve(problem, {.name = kernel, .devices = "host"});
  const auto expected = result;

  const std::vector<rival> rivals = rivals_for(kernel, setting);
  kernel_figures figures{kernel};
  std::vector<yoke::report> latest(rivals.size());
  std::vector<std::function<void()>> launches;
  for (std::size_t k = 0; k < rivals.size(); ++k) {
    std::ranges::fill(result, 0);
    launches.emplace_back([&, k] { latest[k] = solve(problem, rivals[k].settings); })();
    const bool alone = k < setting.devices.size();
    figures.runs.push_back(
        {.name = rivals[k].name,
         .alone = alone,
         .same_bits = std::memcmp(result.data(), expected.data(), std::span(result).size_bytes()) == 0,
         .why_not_run = alone ? why_not_alone(latest[k]) : ""});
  }

  constexpr int warming_rounds = 2;
  race(launches, warming_rounds);
  const std::vector<timings> seconds = race(launches, setting.rounds);
  std::vector<timings> alone;
  for (std::size_t k = 0; k < setting.devices.size(); ++k) {
    if (figures.runs[k].why_not_run.empty()) alone.push_back(seconds[k]);
  }
  for (std::size_t k = 0; k < rivals.size(); ++k) {
    run_figures& run = figures.runs[k];
    run.seconds = median(seconds[k]);
    run.efficiency = alone.empty() ? 0 : efficiency(alone, seconds[k]);
    run.shares = latest[k].shares;
  }
  return figures;
}

constexpr std::array kernels{
    std::pair{"saxpy", &measure_problem<saxpy>},
    std::pair{"mandelbrot", &measure_problem<mandelbrot>},
    std::pair{"black_scholes", &measure_problem<black_scholes>},
    std::pair{"nbody", &measure_problem<nbody>},
    std::pair{"stencil", &measure_problem<stencil>},
    std::pair{"spmv", &measure_problem<spmv>},
    std::pair{"matmul", &measure_problem<matmul>},
};

}  // namespace

std::vector<std::string> kernel_names() {
  std::vector<std::string> names;
  names.reserve(kernels.size());
  for (const auto& kernel : kernels) names.emplace_back(kernel.first);
  return names;
}

results begin_results(const plan& wanted) {
  if (std::isnan(wanted.size)) throw std::runtime_error("The size is not a number.");
  results begun{
      .size = wanted.size, .rounds = wanted.rounds, .host_threads = yoke::host_threads(), .ranks = yoke::rank_count()};
  std::vector<std::string> all;
  for (const yoke::device_info& device : yoke::discover_platform().devices) {
    all.push_back(device.id);
    if (wanted.devices.empty() ? device.why_unusable.empty() && device.exact()
                               : std::ranges::count(wanted.devices, device.id) > 0)
      begun.devices.push_back({device.id, device.name, device.exact()});
  }
  for (const std::string& id : wanted.devices) {
    if (std::ranges::count(all, id) == 0)
      throw std::runtime_error(fmt::format("\"{}\" is not a device.\nThis machine has {}.", id, fmt::join(all, ", ")));
  }
  return begun;
}

kernel_figures measure(const std::string& kernel, const results& setting) {
  for (const auto& [name, measure_it] : kernels) {
    if (name == kernel) return measure_it(kernel, setting);
  }
  throw std::invalid_argument("The suite has no kernel " + kernel + ".");
}

}  // namespace suite
