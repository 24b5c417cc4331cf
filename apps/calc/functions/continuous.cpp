// The gamma and beta distributions, and those that are cases of them: chi-squared, Student's t and Fisher's F.

#include <cmath>
#include <numbers>

#include "calc/functions/probability.hpp"

namespace calc {
namespace {

/// The chance of a lower tail, which ends somewhere.
odds left_chance(call& c) {
  const odds chance = chance_in(c, 0);
  require(c, chance.q > 0);
  return chance;
}

/// The same, from an argument that is the chance of the upper tail.
odds right_chance(call& c) {
  const odds chance = chance_in(c, 0);
  require(c, chance.p > 0);
  return chance.reversed();
}

f64 degrees(call& c, std::size_t k) {
  const f64 count = whole(c, k);
  require(c, count >= 1 && count <= 1e10);
  return count;
}

f64 not_negative(call& c) {
  const f64 x = c.number(0);
  require(c, x >= 0);
  return x;
}

/// Calc's older functions also take a negative x.
f64 of_old_form(call& c) { return c.follows_excel() ? not_negative(c) : c.number(0); }

/// At the end of its support, a density that goes as x^(shape - 1).
f64 at_edge(const f64& shape, const f64& if_flat) {
  return select(shape < 1, HUGE_VAL, select(shape == 1, if_flat, 0.0));
}

f64 gamma_density(const f64& a, const f64& x) {
  return select(x == 0, at_edge(a, 1.0), a / x * exp(log_poisson(a, x)));
}

f64 beta_density(const f64& a, const f64& b, const odds& x) {
  const f64 inside = exp(log_binomial(a, b, x)) * (a / (a + b) * b) / x.p / x.q;
  return select(x.p == 0, at_edge(a, b), select(x.q == 0, at_edge(b, a), inside));
}

value gamma_distribution(call& c, const f64& x) {
  const f64 a = positive(c, 1);
  const f64 scale = positive(c, 2);
  const f64 result = chance_or_density(
      c, 3, [&] { return gamma_tails(a, max(x, 0.0) / scale).lower(); },
      [&] { return gamma_density(a, x / scale) / scale; });
  c.fail_if(x == 0 && result == HUGE_VAL, c.follows_excel() ? error::number : error::division_by_zero);
  return select(x < 0, 0.0, result);
}

value gamma_inverse(call& c) {
  const odds chance = left_chance(c);
  const f64 a = positive(c, 1);
  return positive(c, 2) * gamma_quantile(a, chance);
}

value chi_squared(call& c, const f64& x) {
  const f64 a = degrees(c, 1) / 2;
  const auto density = [&] { return select(x > 0 || boolean(c.follows_excel()), gamma_density(a, x / 2) / 2, 0.0); };
  return chance_or_density(c, 2, [&] { return gamma_tails(a, max(x, 0.0) / 2).lower(); }, density);
}

value chi_squared_right(call& c, const f64& x) { return gamma_tails(degrees(c, 1) / 2, max(x, 0.0) / 2).upper(); }
value chi_squared_inverse(call& c, const odds& chance) { return 2 * gamma_quantile(degrees(c, 1) / 2, chance); }

/// A beta distribution, stretched between the arguments from `k` on.
struct stretched_beta {
  stretched_beta(call& c, std::size_t k)
      : a(positive(c, 1)), b(positive(c, 2)), low(number_or(c, k, 0)), high(number_or(c, k + 1, 1)) {
    require(c, low < high);
  }

  f64 a, b, low, high;
};

value beta_distribution(call& c, std::size_t bounds_at, std::size_t choice_at, bool allows_any_x) {
  const f64 x = c.number(0);
  const stretched_beta d(c, bounds_at);
  const boolean is_inside = x >= d.low && x <= d.high;
  if (!allows_any_x) require(c, is_inside);
  const f64 width = d.high - d.low;
  const odds place{clamp((x - d.low) / width, 0.0, 1.0), clamp((d.high - x) / width, 0.0, 1.0)};
  const f64 result = chance_or_density(
      c, choice_at, [&] { return beta_tails(d.a, d.b, place).lower(); },
      [&] { return select(is_inside, beta_density(d.a, d.b, place) / width, 0.0); });
  require(c, result != HUGE_VAL);
  return result;
}

value beta_inverse(call& c) {
  const odds chance = chance_in(c, 0);
  if (c.follows_excel()) require(c, chance.p > 0 && chance.q > 0);
  const stretched_beta d(c, 3);
  return d.low + (d.high - d.low) * beta_quantile(d.a, d.b, chance).p;
}

f64 student_right(const f64& t, const f64& n) {
  const f64 beyond = student_tails(t, n) / 2;
  return select(t < 0, 1 - beyond, beyond);
}

value student(call& c) {
  const f64 t = c.number(0);
  const f64 n = degrees(c, 1);
  const auto density = [&] {
    // Its peak comes from the beta function of 1/2 and n/2.
    const f64 log_peak = log_poisson(n / 2, n / 2) - log_poisson((n + 1) / 2, n / 2);
    return exp(log_peak - (n + 1) / 2 * log1p(t * t / n)) * n / (n + 1) / std::sqrt(2 * std::numbers::pi);
  };
  return chance_or_density(c, 2, [&] { return student_right(-t, n); }, density);
}

value student_by_tails(call& c) {
  const f64 t = not_negative(c);
  const f64 n = degrees(c, 1);
  const f64 count = whole(c, 2, 2);
  require(c, count == 1 || count == 2);
  return student_tails(t, n) * count / 2;
}

value student_inverse(call& c) {
  const odds chance = left_chance(c);
  require(c, chance.p > 0);
  return copysign(student_quantile(odds::of(2 * min(chance.p, chance.q)), degrees(c, 1)), chance.p - 0.5);
}

value student_inverse_of_both(call& c) {
  const odds chance = right_chance(c).reversed();
  return student_quantile(chance, degrees(c, 1));
}

value ratio(call& c, bool is_right) {
  const f64 f = not_negative(c);
  const f64 above = degrees(c, 1);
  const f64 below = degrees(c, 2);
  if (is_right) return ratio_tails(f, above, below).upper();
  const odds x = odds::between(above * f, below);
  return chance_or_density(
      c, 3, [&] { return ratio_tails(f, above, below).lower(); },
      [&] { return beta_density(above / 2, below / 2, x) * x.q * x.q * above / below; });
}

value ratio_inverse(call& c, const odds& chance) {
  const f64 above = degrees(c, 1);
  const f64 below = degrees(c, 2);
  const odds x = beta_quantile(above / 2, below / 2, chance);
  return below * x.p / (above * x.q);
}

}  // namespace

std::span<const function> continuous_functions() {
  static const std::vector<function> all{
      {"GAMMADIST", 3, 4, [](call& c) { return gamma_distribution(c, of_old_form(c)); }},
      {"GAMMA.DIST", 4, 4, [](call& c) { return gamma_distribution(c, not_negative(c)); }},
      {"GAMMAINV GAMMA.INV", 3, 3, gamma_inverse},
      {"CHISQDIST", 2, 3, [](call& c) { return chi_squared(c, c.number(0)); }},
      {"CHISQ.DIST", 3, 3, [](call& c) { return chi_squared(c, not_negative(c)); }},
      {"CHIDIST", 2, 2, [](call& c) { return chi_squared_right(c, of_old_form(c)); }},
      {"CHISQ.DIST.RT", 2, 2, [](call& c) { return chi_squared_right(c, not_negative(c)); }},
      {"CHISQINV CHISQ.INV", 2, 2, [](call& c) { return chi_squared_inverse(c, left_chance(c)); }},
      {"CHIINV CHISQ.INV.RT", 2, 2, [](call& c) { return chi_squared_inverse(c, right_chance(c)); }},
      {"BETADIST", 3, 6, [](call& c) { return beta_distribution(c, 3, 5, !c.follows_excel()); }},
      {"BETA.DIST", 4, 6, [](call& c) { return beta_distribution(c, 4, 3, false); }},
      {"BETAINV BETA.INV", 3, 5, beta_inverse},
      {"TDIST", 3, 3, student_by_tails},
      {"T.DIST.2T", 2, 2, student_by_tails},
      {"T.DIST", 3, 3, student},
      {"T.DIST.RT", 2, 2,
       [](call& c) -> value {
         const f64 t = c.number(0);
         return student_right(t, degrees(c, 1));
       }},
      {"T.INV", 2, 2, student_inverse},
      {"TINV T.INV.2T", 2, 2, student_inverse_of_both},
      {"F.DIST", 3, 4, [](call& c) { return ratio(c, false); }},
      {"FDIST F.DIST.RT", 3, 3, [](call& c) { return ratio(c, true); }},
      {"F.INV", 3, 3, [](call& c) { return ratio_inverse(c, left_chance(c)); }},
      {"FINV F.INV.RT", 3, 3, [](call& c) { return ratio_inverse(c, right_chance(c)); }},
  };
  return all;
}

}  // namespace calc
