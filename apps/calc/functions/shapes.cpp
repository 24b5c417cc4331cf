// Statistics of how numbers lie about their mean, beyond their variance.

#include "calc/functions/family.hpp"

namespace calc {
namespace {

// The state of this fold is the count, an origin among the numbers, and the sums of the first four powers of their
// distances from it.
constexpr std::size_t first_power = 2;
constexpr std::size_t highest_power = 4;

/// The same numbers about another origin, by the binomial theorem.
fold::state about(fold::state s, const f64& origin) {
  const f64 step = select(s[0] == 0, 0.0, s[1] - origin);
  for (std::size_t lowest = 0; lowest < highest_power; ++lowest) {
    for (std::size_t k = highest_power; k-- > lowest;) s[first_power + k] += step * s[k == 0 ? 0 : first_power + k - 1];
  }
  s[1] = origin;
  return s;
}

void add_powers(fold::state& s, std::span<const value> taken) {
  const boolean is_on = taken[0].is_number();
  s[1] = select(s[0] == 0 && is_on, taken[0].number, s[1]);
  const f64 distance = select(is_on, taken[0].number - s[1], 0.0);
  s[0] += select(is_on, 1.0, 0.0);
  f64 power = 1;
  for (std::size_t k = 0; k < highest_power; ++k) s[first_power + k] += power *= distance;
}

void merge_powers(fold::state& s, const fold::state& other) {
  s[1] = select(s[0] == 0, other[1], s[1]);
  const fold::state added = about(other, s[1]);
  for (std::size_t k = 0; k < s.size(); ++k) {
    if (k != 1) s[k] += added[k];
  }
}

/// The means of the third and fourth powers of the deviations, in units of the population's standard deviation.
struct shape {
  shape(call& c, int least, cell if_flat) {
    fold::state s = c.folded();
    count = s[0];
    // From the origin, the mean is small enough to be exact.
    s[1] = 0;
    s = about(s, s[first_power] / count);
    const f64 variance = s[first_power + 1] / count;
    c.fail_if(count < least, error::division_by_zero);
    c.fail_if(variance <= 0, if_flat);
    third = s[first_power + 2] / count / variance / sqrt(variance);
    fourth = s[first_power + 3] / count / variance / variance;
  }

  f64 count, third, fourth;
};

value skewness(call& c, bool is_sample) {
  const auto [n, third, fourth] = shape(c, 3, c.follows_excel() ? error::division_by_zero : error::invalid_argument);
  return is_sample ? third * sqrt(n * (n - 1)) / (n - 2) : third;
}

value kurtosis(call& c) {
  const auto [n, third, fourth] = shape(c, 4, error::division_by_zero);
  return ((n + 1) * fourth - 3 * (n - 1)) * (n - 1) / ((n - 2) * (n - 3));
}

value mean_deviation(call& c) {
  c.check_lists();
  // Distances from the first number lose nothing to its size.
  f64 count;
  f64 origin;
  f64 sum;
  c.for_each_number([&](const boolean& is_on, const f64& x) {
    origin = select(count == 0, x, origin);
    count += select(is_on, 1.0, 0.0);
    sum += select(is_on, x - origin, 0.0);
  });
  const f64 mean = sum / count;
  f64 deviations;
  c.for_each_number(
      [&](const boolean& is_on, const f64& x) { deviations += select(is_on, abs(x - origin - mean), 0.0); });
  return deviations / count;
}

}  // namespace

std::span<const function> shape_functions() {
  static const fold powers{std::vector<double>(first_power + highest_power), add_powers, merge_powers};
  static const std::vector<function> all{
      {"SKEW", 1, function::many, [](call& c) { return skewness(c, true); }, reads::lists, &powers},
      {"SKEWP SKEW.P", 1, function::many, [](call& c) { return skewness(c, false); }, reads::lists, &powers},
      {"KURT", 1, function::many, kurtosis, reads::lists, &powers},
      {"AVEDEV", 1, function::many, mean_deviation, reads::lists},
  };
  return all;
}

}  // namespace calc
