// The normal distribution, and the others whose chances have a closed form.

#include <cmath>
#include <numbers>

#include "calc/functions/probability.hpp"

namespace calc {
namespace {

value standardized(call& c) {
  const auto [x, mean, sigma] = numbers<3>(c);
  require(c, c.follows_excel() ? sigma > 0 : sigma >= 0);
  c.fail_if(sigma == 0, error::division_by_zero);
  return (x - mean) / sigma;
}

value normal(call& c) {
  const auto [x, mean] = numbers<2>(c);
  const f64 sigma = positive(c, 2);
  const f64 z = (x - mean) / sigma;
  return select(c.number(3, 1) != 0, normal_chance(z), normal_density(z) / sigma);
}

value standard_normal(call& c) {
  const f64 z = c.number(0);
  return select(c.number(1) != 0, normal_chance(z), normal_density(z));
}

f64 scaled_quantile(call& c, const f64& p) {
  const f64 mean = c.number(1, 0);
  return mean + positive(c, 2, 1) * normal_quantile(p);
}

value normal_inverse(call& c) {
  const f64 p = c.number(0);
  const f64 x = scaled_quantile(c, p);
  require(c, p >= 0 && p <= 1);
  c.fail_if(p == 0 || p == 1, c.follows_excel() ? error::number : error::wrong_type);
  return x;
}

value log_normal(call& c) {
  const f64 x = c.number(0);
  const f64 mean = c.number(1, 0);
  const f64 sigma = positive(c, 2, 1);
  const boolean is_cumulative = c.number(3, 1) != 0;
  require(c, x > 0 || (is_cumulative && boolean(!c.follows_excel())));
  const f64 z = (log(x) - mean) / sigma;
  return select(is_cumulative, select(x > 0, normal_chance(z), 0.0), normal_density(z) / sigma / x);
}

value log_normal_inverse(call& c) {
  const f64 p = c.number(0);
  require(c, p > 0 && p < 1);
  return exp(scaled_quantile(c, p));
}

value exponential(call& c) {
  const auto [x, rate, is_cumulative] = numbers<3>(c);
  require(c, rate > 0 && (x >= 0 || boolean(!c.follows_excel())));
  return select(x < 0, 0.0, select(is_cumulative != 0, -expm1(-rate * x), rate * exp(-rate * x)));
}

value weibull(call& c) {
  const auto [x, shape, scale, is_cumulative] = numbers<4>(c);
  require(c, x >= 0 && shape > 0 && scale > 0);
  const f64 hazard = pow(x / scale, shape);
  return select(is_cumulative != 0, -expm1(-hazard), shape / scale * pow(x / scale, shape - 1) * exp(-hazard));
}

}  // namespace

std::span<const function> normal_functions() {
  static const std::vector<function> all{
      {"STANDARDIZE", 3, 3, standardized},
      {"PHI", 1, 1, [](call& c) -> value { return normal_density(c.number(0)); }},
      {"GAUSS", 1, 1, [](call& c) -> value { return erf(c.number(0) / std::numbers::sqrt2) / 2; }},
      {"NORMSDIST", 1, 1, [](call& c) -> value { return normal_chance(c.number(0)); }},
      {"NORM.S.DIST", 2, 2, standard_normal},
      {"NORMDIST NORM.DIST", 3, 4, normal},
      {"NORMSINV NORM.S.INV", 1, 1, normal_inverse},
      {"NORMINV NORM.INV", 3, 3, normal_inverse},
      {"LOGNORMDIST LOGNORM.DIST", 1, 4, log_normal},
      {"LOGINV LOGNORM.INV", 1, 3, log_normal_inverse},
      {"EXPONDIST EXPON.DIST", 3, 3, exponential},
      {"WEIBULL WEIBULL.DIST", 4, 4, weibull},
  };
  return all;
}

}  // namespace calc
