#include "suite/race.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>
#include <yoke/machine.hpp>

namespace suite {

std::vector<timings> race(std::span<const std::function<void()>> rivals, int rounds) {
  using clock = std::chrono::steady_clock;
  std::vector<timings> seconds(rivals.size());
  std::vector<std::size_t> order(rivals.size());
  std::iota(order.begin(), order.end(), 0);
  // Ranks must launch in the same order.
  std::mt19937 random(yoke::rank_count() > 1 ? 1 : std::random_device{}());
  for (int round = 0; round < rounds; ++round) {
    std::shuffle(order.begin(), order.end(), random);
    for (const std::size_t k : order) {
      const clock::time_point began = clock::now();
      rivals[k]();
      seconds[k].push_back(std::chrono::duration<double>(clock::now() - began).count());
    }
  }
  return seconds;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double efficiency(std::span<const timings> alone, const timings& together) {
  std::vector<double> ratios;
  for (std::size_t round = 0; round < together.size(); ++round) {
    double rate = 0;
    for (const timings& device : alone) rate += 1 / device[round];
    ratios.push_back(1 / rate / together[round]);
  }
  return median(ratios);
}

}  // namespace suite
