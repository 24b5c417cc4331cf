#pragma once

// The mathematics that the distributions share. Chances are kept as logarithms, so that none underflows on the way.

#include "calc/functions/family.hpp"

namespace calc {

/// A chance and its complement, each at full precision.
struct odds {
  static odds of(const f64& p) { return {p, 1 - p}; }
  /// a to b.
  static odds between(const f64& a, const f64& b) { return {1 / (1 + b / a), 1 / (1 + a / b)}; }
  [[nodiscard]] odds reversed() const { return {q, p}; }

  f64 p, q;
};

/// The chances of a value up to some x, and of one above it.
struct tails {
  [[nodiscard]] f64 side(const boolean& wants_lower) const;
  [[nodiscard]] f64 lower() const { return side(true); }
  [[nodiscard]] f64 upper() const { return side(false); }

  f64 log_chance;  ///< Of one of them, which is not close to 1.
  boolean is_lower;
};

/// Of mean^k exp(-mean) / k!, for any k and mean that are not negative.
f64 log_poisson(const f64& k, const f64& mean);
/// Of the chance of that many successes and failures, which need not be whole.
f64 log_binomial(const f64& successes, const f64& failures, const odds& each);

/// The regularised incomplete gamma and beta functions. The shapes a and b are above 0.
tails gamma_tails(const f64& a, const f64& x);
tails beta_tails(const f64& a, const f64& b, const odds& x);
/// Of Student's t with that many degrees of freedom: the chance of a value further from 0.
f64 student_tails(const f64& t, const f64& degrees);
/// Of Fisher's F.
tails ratio_tails(const f64& f, const f64& above, const f64& below);

/// The x whose lower tail has that chance.
f64 gamma_quantile(const f64& a, const odds& chance);
odds beta_quantile(const f64& a, const f64& b, const odds& chance);
/// The t that `student_tails` gives that chance for.
f64 student_quantile(const odds& chance, const f64& degrees);

/// Of the standard normal distribution.
f64 normal_density(const f64& z);
f64 normal_chance(const f64& z);
f64 normal_quantile(const f64& p);

/// An argument from 0 to 1.
inline odds chance_in(call& c, std::size_t k) {
  const f64 p = c.number(k);
  require(c, p >= 0 && p <= 1);
  return odds::of(p);
}

/// The lower tail, or the density if the argument `k` is 0. A constant there spares the kernel the other.
template <class Chance, class Density>
f64 chance_or_density(call& c, std::size_t k, const Chance& chance, const Density& density) {
  if (const std::optional<double> known = k < c.count() ? c.constant(k) : 1) return *known != 0 ? chance() : density();
  return select(c.number(k) != 0, chance, density);
}

}  // namespace calc
