#pragma once

#include <fmt/format.h>

#include <random>
#include <stdexcept>

#include "suite/race.hpp"

namespace bench {

inline constexpr std::size_t elements = 10'000'000;

/// Integers of any bits, or reals from 0 to 1.
template <class T>
std::vector<T> random_elements() {
  std::mt19937_64 random(1);
  std::vector<T> values(elements);
  for (T& value : values)
    value =
        std::is_integral_v<T> ? static_cast<T>(random()) : static_cast<T>(std::generate_canonical<double, 53>(random));
  return values;
}

/// Runs both until warm, requires `agree()`, and prints a row of median times and the median ratio. `reset` runs before
/// each, and its own time is taken off.
inline void duel(
    std::string_view name, int rounds, const std::function<void()>& own, const std::function<void()>& peer,
    const std::function<bool()>& agree, const std::function<void()>& reset = [] {}) {
  const std::array<std::function<void()>, 3> rivals{[&] { reset(), own(); }, [&] { reset(), peer(); }, reset};
  for (int warming = 0; warming < 2; ++warming) reset(), own(), peer();
  if (!agree()) throw std::runtime_error(fmt::format("the results of \"{}\" differ", name));
  std::vector<suite::timings> seconds = suite::race(rivals, rounds);
  const double resetting = suite::median(seconds[2]);
  std::vector<double> ratios;
  ratios.reserve(seconds[0].size());
  for (std::size_t k = 0; k < seconds[0].size(); ++k)
    ratios.push_back((seconds[0][k] - resetting) / (seconds[1][k] - resetting));
  fmt::print("| {} | {:.1f} | {:.1f} | {:.2f} |\n", name, 1e3 * (suite::median(seconds[0]) - resetting),
             1e3 * (suite::median(seconds[1]) - resetting), suite::median(ratios));
}

}  // namespace bench
