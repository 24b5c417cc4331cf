// Distributions of counts.

#include <cfloat>
#include <cmath>

#include "calc/functions/probability.hpp"

namespace calc {
namespace {

/// A sum over its draws takes some multiple of its root in terms.
constexpr double largest_population = 1e12;

/// Of up to k successes in n trials, and of more. k is from -1 to n.
tails binomial_tails(const f64& k, const f64& n, const odds& each) {
  const boolean is_certain = k < 0 || k >= n;
  const tails found = beta_tails(max(n - k, 1.0), max(k + 1, 1.0), each.reversed());
  return {select(is_certain, -HUGE_VAL, found.log_chance), select(is_certain, k < 0, found.is_lower)};
}

value binomial(call& c) {
  const f64 k = count_in(c, 0);
  const f64 n = count_in(c, 1);
  const odds each = chance_in(c, 2);
  require(c, k <= n);
  return chance_or_density(
      c, 3, [&] { return binomial_tails(k, n, each).lower(); }, [&] { return exp(log_binomial(k, n - k, each)); });
}

value binomial_range(call& c) {
  const f64 n = count_in(c, 0);
  const odds each = chance_in(c, 1);
  const f64 first = count_in(c, 2);
  const f64 last = c.count() > 3 ? count_in(c, 3) : first;
  require(c, first <= last && last <= n);
  if (c.count() == 3) return exp(log_binomial(first, n - first, each));
  // The difference of the smaller tails loses least.
  const boolean is_low = first <= n * each.p;
  return abs(binomial_tails(last, n, each).side(is_low) - binomial_tails(first - 1, n, each).side(is_low));
}

/// The fewest successes whose lower tail reaches a chance.
value binomial_inverse(call& c) {
  const f64 n = count_in(c, 0);
  const odds each = chance_in(c, 1);
  const odds wanted = chance_in(c, 2);
  require(c, n < 0x1p53);
  const boolean by_lower = wanted.p <= wanted.q;
  f64 too_few = -1;
  f64 enough = min(n, 0x1p53);
  yoke::while_([&] { return enough - too_few > 1; },
               [&] {
                 const f64 k = too_few + floor((enough - too_few) / 2);
                 const f64 tail = binomial_tails(k, n, each).side(by_lower);
                 // A tail that equals the chance, as with a fair coin, must not miss it by rounding.
                 const boolean reaches =
                     select(by_lower, tail >= wanted.p * (1 - 1e-13), tail <= wanted.q * (1 + 1e-13) && wanted.q > 0);
                 enough = select(reaches, k, enough);
                 too_few = select(reaches, too_few, k);
               });
  return value::finite(enough);
}

value negative_binomial(call& c) {
  const f64 failures = count_in(c, 0);
  const f64 successes = count_in(c, 1);
  const odds each = chance_in(c, 2);
  require(c, successes >= 1 || (failures > 1 && boolean(c.count() == 3 && !c.follows_excel())));
  const auto density = [&] {
    return exp(log_binomial(successes, failures, each)) * successes / (successes + failures);
  };
  if (c.count() == 3) return density();
  return chance_or_density(c, 3, [&] { return beta_tails(successes, failures + 1, each).lower(); }, density);
}

value poisson(call& c) {
  const f64 k = count_in(c, 0);
  const f64 mean = c.number(1);
  require(c, c.follows_excel() ? mean >= 0 : mean > 0);
  return chance_or_density(
      c, 2, [&] { return gamma_tails(k + 1, mean).upper(); }, [&] { return exp(log_poisson(k, mean)); });
}

/// Of k marked ones among those drawn from a population.
value hypergeometric(call& c) {
  const f64 k = count_in(c, 0);
  const f64 drawn = count_in(c, 1);
  const f64 marked = count_in(c, 2);
  const f64 all = count_in(c, 3);
  const f64 others = all - marked;
  const boolean is_possible = k <= marked && drawn - k <= others;
  require(c, k <= drawn && drawn <= all && marked <= all && all <= largest_population);
  const odds each = odds::between(max(drawn, 1.0), max(all - drawn, 1.0));
  const auto chance_of = [&](const f64& x) {
    return exp(log_binomial(x, marked - x, each) + log_binomial(drawn - x, others - drawn + x, each) -
               log_binomial(drawn, all - drawn, each));
  };
  const f64 exactly = select(is_possible, chance_of(k), 0.0);
  if (c.count() == 4) return exactly;
  const auto up_to = [&] {
    // Away from the mean, each term is a smaller multiple of the last.
    const boolean goes_down = k * all <= drawn * marked;
    f64 x = k;
    f64 term = exactly;
    f64 beyond;
    yoke::while_([&] { return term > beyond * DBL_EPSILON && all <= largest_population; },
                 [&] {
                   const f64 low = select(goes_down, x - 1, x);
                   const f64 gain = (marked - low) * (drawn - low);
                   const f64 loss = (low + 1) * (others - drawn + low + 1);
                   term *= select(goes_down, loss / gain, gain / loss);
                   beyond += select(term > 0, term, 0.0);
                   x += select(goes_down, -1.0, 1.0);
                 });
    return select(goes_down, exactly + beyond, 1 - beyond);
  };
  return chance_or_density(c, 4, up_to, [&] { return f64(exactly); });
}

}  // namespace

std::span<const function> discrete_functions() {
  static const std::vector<function> all{
      {"BINOMDIST BINOM.DIST", 4, 4, binomial},           {"B BINOM.DIST.RANGE", 3, 4, binomial_range},
      {"CRITBINOM BINOM.INV", 3, 3, binomial_inverse},    {"NEGBINOMDIST", 3, 3, negative_binomial},
      {"NEGBINOM.DIST", 4, 4, negative_binomial},         {"POISSON POISSON.DIST", 2, 3, poisson},
      {"HYPGEOMDIST HYPGEOM.DIST", 4, 5, hypergeometric},
  };
  return all;
}

}  // namespace calc
