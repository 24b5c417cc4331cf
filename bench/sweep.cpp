// Looks for cliffs: times small kernels of many shapes, types and strides beside the same formulas in plain C++.
// An argument chooses the cases whose names contain it.

#include "sweep.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <chrono>

#include "one_core_each.hpp"
#include "suite/race.hpp"

namespace bench::sweep {
namespace {

std::vector<double> all_ratios;

int time_all(int argc, char** argv) {
  wanted = argc > 1 ? argv[1] : "";
  fmt::print("| µs | Yoke | C++ | Ratio |\n|---|---|---|---|\n");
  time_strides();
  time_images();
  time_types();
  time_loops();
  time_shapes();
  double mean = 1;
  for (const double ratio : all_ratios) mean *= std::pow(ratio, 1 / static_cast<double>(all_ratios.size()));
  fmt::print("| Geometric mean | | | {:.2f} |\n", mean);
  fmt::print("\n| µs | Narrow | Flat | Ratio |\n|---|---|---|---|\n");
  time_twins();
  return 0;
}

}  // namespace

void compare(std::string_view name, const std::function<void()>& own, const std::function<void()>& peer,
             std::span<const std::byte> own_result, std::span<const std::byte> peers_result) {
  own();
  peer();
  if (!std::ranges::equal(own_result, peers_result))
    throw std::runtime_error(fmt::format("the results of \"{}\" differ", name));
  // A narrow range gets code of its own after some milliseconds.
  const auto warm = std::chrono::steady_clock::now() + std::chrono::milliseconds(80);
  while (std::chrono::steady_clock::now() < warm) own();
  // Each runs a few times in a row, so that its data is in the cache.
  constexpr int in_a_row = 4;
  const auto repeated = [](const std::function<void()>& run) {
    return [&run] {
      for (int k = 0; k < in_a_row; ++k) run();
    };
  };
  const std::array<std::function<void()>, 2> rivals{repeated(own), repeated(peer)};
  const std::vector<suite::timings> seconds = suite::race(rivals, 21);
  std::vector<double> ratios = seconds[0];
  for (std::size_t k = 0; k < ratios.size(); ++k) ratios[k] /= seconds[1][k];
  all_ratios.push_back(suite::median(ratios));
  fmt::print("| {} | {:.0f} | {:.0f} | {:.2f} |\n", name, 1e6 * suite::median(seconds[0]) / in_a_row,
             1e6 * suite::median(seconds[1]) / in_a_row, all_ratios.back());
}

void in_runs(int count, const std::function<void(int, int)>& body) {
  tbb::parallel_for(tbb::blocked_range(0, count), [&](const auto& part) { body(part.begin(), part.end()); });
}

const std::vector<int>& random_order() {
  static const std::vector<int> order = [] {
    std::minstd_rand random(3);  // NOLINT(bugprone-random-generator-seed): every run times the same data.
    std::vector<int> numbers(items);
    for (int& number : numbers) number = static_cast<int>(random() % items);
    return numbers;
  }();
  return order;
}

}  // namespace bench::sweep

int main(int argc, char** argv) { return bench::guarded(bench::sweep::time_all, argc, argv); }
