#include <cfloat>
#include <cmath>
#include <numbers>

#include "calc/functions.hpp"

namespace calc {
namespace {

value sum_of(call& c) { return total(c.folded()).sum; }
value count_of(call& c) { return value::finite(total(c.folded()).count); }

value average(call& c) {
  const total all(c.folded());
  c.fail_if(all.count == 0, error::division_by_zero);
  return all.sum / all.count;
}

value extreme(call& c, f64 extremes::* end) {
  const extremes all(c.folded());
  return value::finite(select(all.count == 0, 0.0, all.*end));
}

value product(call& c) {
  const fold::state all = c.folded();
  return select(all[0] == 0, 0.0, all[1]);
}

value geometric_mean(call& c) {
  const fold::state all = c.folded();
  c.fail_if(all[4] > 0, error::invalid_argument);
  return select(all[3] > 0, 0.0, exp(total(all).sum / total(all).count));
}

/// With that many degrees of freedom lost.
f64 variance(call& c, int lost) {
  const moments all(c.folded());
  c.fail_if(all.count <= lost, error::division_by_zero);
  return all.xx / (all.count - lost);
}

value squared_deviations(call& c) {
  const moments all(c.folded());
  c.fail_if(all.count == 0, error::division_by_zero);
  return all.xx;
}

moments pairs(call& c, int least) {
  const moments all(c.folded());
  c.fail_if(all.count < least, error::wrong_type);
  return all;
}

value covariance(call& c, int lost) {
  const moments all = pairs(c, lost + 1);
  return all.xy / (all.count - lost);
}

f64 correlation(call& c) {
  const moments all = pairs(c, 1);
  c.fail_if(all.xx < DBL_MIN || all.yy < DBL_MIN, error::division_by_zero);
  const f64 both = all.xx * all.yy;
  return all.xy / select(both >= DBL_MIN && both <= DBL_MAX, sqrt(both), sqrt(all.xx) * sqrt(all.yy));
}

/// The line of least squares.
struct line : moments {
  line(call& c, int least) : moments(pairs(c, least)), slope(xy / xx) { c.fail_if(xx == 0, error::division_by_zero); }
  [[nodiscard]] f64 at(const f64& x) const { return mean_y + slope * (x - mean_x); }

  f64 slope;
};

value standard_error(call& c) {
  const line fit(c, 3);
  // What is left of a perfect fit is only rounding.
  return sqrt(max(difference(fit.yy, fit.slope * fit.xy), 0.0) / (fit.count - 2));
}

value forecast(call& c) {
  const f64 x = c.number(0);
  return line(c, 1).at(x);
}

value standardized(call& c) {
  const std::array given{c.number(0), c.number(1), c.number(2)};
  c.fail_if(given[2] < 0, error::invalid_argument);
  c.fail_if(given[2] == 0, error::division_by_zero);
  return (given[0] - given[1]) / given[2];
}

f64 density(const f64& z) { return exp(-z * z / 2) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2); }
f64 cumulative(const f64& z) { return erfc(-z / std::numbers::sqrt2) / 2; }

f64 deviation(call& c) {
  const f64 sigma = c.number(2, 1);
  c.fail_if(sigma <= 0, error::invalid_argument);
  return sigma;
}

value normal(call& c) {
  const std::array given{c.number(0), c.number(1), deviation(c), c.number(3, 1)};
  const f64 z = (given[0] - given[1]) / given[2];
  return select(given[3] != 0, cumulative(z), density(z) / given[2]);
}

value standard_normal(call& c) {
  const f64 z = c.number(0);
  return select(c.number(1) != 0, cumulative(z), density(z));
}

/// Hastings's approximation (Abramowitz and Stegun, 26.2.23), and two of Halley's steps.
value normal_quantile(call& c) {
  const std::array given{c.number(0), c.number(1, 0), deviation(c)};
  const f64 tail = min(given[0], 1 - given[0]);
  c.fail_if(tail < 0, error::invalid_argument);
  c.fail_if(tail == 0, error::wrong_type);
  const f64 t = sqrt(-2 * log(tail));
  f64 z = (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) - t;
  yoke::for_(0, 2, [&](const yoke::i32& /*step*/) {
    const f64 excess = (cumulative(z) - tail) / density(z);
    z -= excess / (1 + z * excess / 2);
  });
  return given[1] + given[2] * select(tail == 0.5, 0.0, copysign(z, given[0] - 0.5));
}

}  // namespace

std::span<const function> statistics_functions() {
  using enum reads;
  constexpr std::size_t many = function::many;
  static const std::vector<function> all{
      {"SUM", 1, many, sum_of, lists, &folds::sums},
      {"SUMSQ", 1, many, sum_of, lists, &folds::squares},
      {"SUMPRODUCT", 1, many, sum_of, arrays, &folds::products, 0, error::wrong_type},
      {"PRODUCT", 1, many, product, lists, &folds::product},
      {"COUNT", 1, many, count_of, lists, &folds::numbers},
      {"COUNTA", 1, many, count_of, lists, &folds::filled},
      {"AVERAGE", 1, many, average, lists, &folds::sums},
      {"GEOMEAN", 1, many, geometric_mean, lists, &folds::logarithms},
      {"MIN", 1, many, [](call& c) { return extreme(c, &extremes::least); }, lists, &folds::bounds},
      {"MAX", 1, many, [](call& c) { return extreme(c, &extremes::most); }, lists, &folds::bounds},
      {"COUNTIF", 2, 2, count_of, matches, &folds::matches},
      {"SUMIF", 2, 3, sum_of, matches, &folds::matches},
      {"AVERAGEIF", 2, 3, average, matches, &folds::matches},
      {"COUNTBLANK", 1, 1, count_of, matches, &folds::matches},
      {"COUNTIFS", 2, many, count_of, matches, &folds::matches},
      {"SUMIFS", 3, many, sum_of, matches, &folds::matches},
      {"AVERAGEIFS", 3, many, average, matches, &folds::matches},
      {"MINIFS", 3, many, [](call& c) { return extreme(c, &extremes::least); }, matches, &folds::bounds},
      {"MAXIFS", 3, many, [](call& c) { return extreme(c, &extremes::most); }, matches, &folds::bounds},
      {"DEVSQ", 1, many, squared_deviations, lists, &folds::spread},
      {"VAR VAR.S", 1, many, [](call& c) -> value { return variance(c, 1); }, lists, &folds::spread},
      {"VARP VAR.P", 1, many, [](call& c) -> value { return variance(c, 0); }, lists, &folds::spread},
      {"STDEV STDEV.S", 1, many, [](call& c) -> value { return sqrt(variance(c, 1)); }, lists, &folds::spread},
      {"STDEVP STDEV.P", 1, many, [](call& c) -> value { return sqrt(variance(c, 0)); }, lists, &folds::spread},
      {"COVAR COVARIANCE.P", 2, 2, [](call& c) { return covariance(c, 0); }, arrays, &folds::pairs},
      {"COVARIANCE.S", 2, 2, [](call& c) { return covariance(c, 1); }, arrays, &folds::pairs},
      {"CORREL PEARSON", 2, 2, [](call& c) -> value { return correlation(c); }, arrays, &folds::pairs},
      {"RSQ", 2, 2,
       [](call& c) -> value {
         const f64 r = correlation(c);
         return r * r;
       },
       arrays, &folds::pairs},
      {"SLOPE", 2, 2, [](call& c) -> value { return line(c, 1).slope; }, arrays, &folds::pairs},
      {"INTERCEPT", 2, 2, [](call& c) -> value { return line(c, 1).at(0.0); }, arrays, &folds::pairs},
      {"STEYX", 2, 2, standard_error, arrays, &folds::pairs},
      {"FORECAST FORECAST.LINEAR", 3, 3, forecast, arrays, &folds::pairs, 1},
      {"STANDARDIZE", 3, 3, standardized},
      {"NORMSDIST", 1, 1, [](call& c) -> value { return cumulative(c.number(0)); }},
      {"NORM.S.DIST", 2, 2, standard_normal},
      {"NORMDIST NORM.DIST", 3, 4, normal},
      {"NORMSINV NORM.S.INV", 1, 1, normal_quantile},
      {"NORMINV NORM.INV", 3, 3, normal_quantile},
  };
  return all;
}

}  // namespace calc
