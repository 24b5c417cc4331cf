#include "calc/functions/probability.hpp"

#include <cfloat>
#include <cmath>
#include <numbers>

#include "calc/functions/roots.hpp"

namespace calc {
namespace {

using std::numbers::pi;

/// A series or fraction takes some multiple of the root of its shape in terms. After this many, it gives NaN.
constexpr int longest_series = 1 << 22;

/// first + a1 / (b1 + a2 / (b2 + ...)), by Lentz's method. `term` gives the pair for 1, 2 and so on.
f64 continued_fraction(const f64& first, const std::function<std::pair<f64, f64>(const f64& m)>& term) {
  f64 result = first;
  f64 numerators = first;
  f64 denominators;
  f64 change = 2;
  f64 m;
  yoke::while_([&] { return abs(change - 1) > 4 * DBL_EPSILON && m < longest_series; },
               [&] {
                 m += 1;
                 const auto [a, b] = term(m);
                 numerators = b + a / numerators;
                 denominators = 1 / (b + a * denominators);
                 change = numerators * denominators;
                 result *= change;
               });
  return select(m < longest_series, result, NAN);
}

/// log(k^k exp(-k) / k!). For a large k, Stirling's series spares it the difference of large numbers.
f64 log_poisson_at_mean(const f64& k) {
  const f64 s = 1 / (k * k);
  const f64 series = (1.0 / 12 - s * (1.0 / 360 - s * (1.0 / 1260 - s * (1.0 / 1680 - s / 1188)))) / k;
  const f64 log_k = log(k);
  return select(k < 15, k * (log_k - 1) - lgamma(k + 1), -(log_k + std::log(2 * pi)) / 2 - series);
}

/// The logarithm of x, or the log-odds, at which the tails have that chance. In those terms the logarithm of either
/// tail is concave and far out almost straight, which suits secants.
f64 solved(const std::function<tails(const f64&)>& tails_at, const odds& chance, const f64& guess) {
  constexpr double furthest = 700;
  const boolean by_lower = chance.p <= chance.q;
  const f64 target = log(min(chance.p, chance.q));
  f64 latest;
  const f64 root = root_of(
      [&](const f64& u) {
        latest = u;
        const tails found = tails_at(u);
        return select(found.is_lower == by_lower, found.log_chance, log(-expm1(found.log_chance))) - target;
      },
      guess, -furthest, furthest);
  const f64 found = select(abs(latest) > furthest - 1, latest * HUGE_VAL, root);
  return select(chance.p == 0, -HUGE_VAL, select(chance.q == 0, HUGE_VAL, found));
}

}  // namespace

f64 tails::side(const boolean& wants_lower) const {
  return select(wants_lower == is_lower, exp(log_chance), -expm1(log_chance));
}

f64 log_poisson(const f64& k, const f64& mean) {
  const f64 excess = (mean - k) / k;
  const f64 log_ratio = select(abs(excess) < 0.5, log1p(excess), log(mean / k));
  return select(k == 0, -mean, log_poisson_at_mean(k) + k * (log_ratio - excess));
}

f64 log_binomial(const f64& successes, const f64& failures, const odds& each) {
  // Two Poisson counts, given their sum. The loop keeps the kernel short.
  const f64 n = successes + failures;
  f64 sum;
  yoke::for_(0, 3, [&](const yoke::i32& k) {
    const f64 term = log_poisson(select(k == 0, successes, select(k == 1, failures, n)),
                                 n * select(k == 0, each.p, select(k == 1, each.q, 1.0)));
    sum += select(k < 2, term, -term);
  });
  return sum;
}

/// Abramowitz and Stegun, 6.5.29 and the even part of 6.5.31.
tails gamma_tails(const f64& a, const f64& x) {
  const boolean is_lower = x < a + 1;
  f64 factor = 1;
  yoke::if_(is_lower, [&] {
    f64 term = 1;
    f64 m;
    yoke::while_([&] { return term > factor * (DBL_EPSILON / 4) && m < longest_series; },
                 [&] {
                   m += 1;
                   term *= x / (a + m);
                   factor += term;
                 });
    factor = select(m < longest_series && a > 0, factor, NAN);
  }).else_([&] {
    factor = a / continued_fraction(x - a + 1, [&](const f64& m) { return std::pair(m * (a - m), x - a + 1 + 2 * m); });
  });
  return {select(x == HUGE_VAL, -HUGE_VAL, log_poisson(a, x) + log(factor)), is_lower};
}

/// The even part of Abramowitz and Stegun's 26.5.8, in which a large shape cancels nothing.
tails beta_tails(const f64& a, const f64& b, const odds& x) {
  const boolean is_lower = x.p * (b + 1) < x.q * (a + 1);
  const f64 near = select(is_lower, a, b);
  const f64 far = select(is_lower, b, a);
  const f64 z = select(is_lower, x.p, x.q);
  const f64 gap = select(is_lower, 1.0, -1.0) * (a * x.q - b * x.p) + 1;
  const f64 fraction = continued_fraction(near * gap / (near + 1), [&](const f64& m) {
    const f64 even = m * (far - m) * z / (near + (2 * m - 1));
    return std::pair(even * (near + (m - 1)) * (near + far + (m - 1)) * z / (near + (2 * m - 1)),
                     m + even + (near + m) * (gap + m * (2 - z)) / (near + (2 * m + 1)));
  });
  return {log_binomial(a, b, x) + log(a / (a + b) * b / fraction), is_lower};
}

f64 student_tails(const f64& t, const f64& degrees) { return ratio_tails(t * t, 1.0, degrees).upper(); }

tails ratio_tails(const f64& f, const f64& above, const f64& below) {
  return beta_tails(above / 2, below / 2, odds::between(above * f, below));
}

f64 gamma_quantile(const f64& a, const odds& chance) {
  return a * exp(solved([&](const f64& u) { return gamma_tails(a, a * exp(u)); }, chance, 0.0));
}

odds beta_quantile(const f64& a, const f64& b, const odds& chance) {
  const auto at = [](const f64& u) { return odds::between(exp(u), 1.0); };
  return at(solved([&](const f64& u) { return beta_tails(a, b, at(u)); }, chance, log(a / b)));
}

f64 student_quantile(const odds& chance, const f64& degrees) {
  const odds x = beta_quantile(0.5, degrees / 2, chance.reversed());
  return sqrt(degrees * x.p / x.q);
}

f64 normal_density(const f64& z) { return exp(-z * z / 2) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2); }
f64 normal_chance(const f64& z) { return erfc(-z / std::numbers::sqrt2) / 2; }

/// Hastings's approximation (Abramowitz and Stegun, 26.2.23), and two of Halley's steps.
f64 normal_quantile(const f64& p) {
  const f64 tail = min(p, 1 - p);
  const f64 t = sqrt(-2 * log(tail));
  f64 z = (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) - t;
  yoke::for_(0, 2, [&](const yoke::i32& /*step*/) {
    const f64 excess = (normal_chance(z) - tail) / normal_density(z);
    z -= excess / (1 + z * excess / 2);
  });
  return select(tail == 0.5, 0.0, copysign(z, p - 0.5));
}

}  // namespace calc
