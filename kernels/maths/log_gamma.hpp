#pragma once

// log |Γ(x)|. Each way to it ends in a sum, whose terms may cancel and so have twice the precision.

#include "maths/power.hpp"

namespace yoke::maths {

/// `lead + sign log |factor|`.
template <class T>
struct gamma_terms {  // NOLINT(bugprone-exception-escape): its moves are not noexcept.
  twofold<T> lead;
  twofold<T> factor;
  var<T> sign;
};

/// Stirling's series, for a of at least 8: (a - ½)(log a - 1) + (log 2π - 1) / 2 + p(1 / a²) / a.
template <class T>
twofold<T> stirlings_series(const var<T>& a) {
  const twofold<T> logarithm_of_a = fine_logarithm(a);
  const twofold<T> leading = product<T>(ordered_sum<T>(a, T{-0.5}), {logarithm_of_a.high - T{1}, logarithm_of_a.low});
  const var<T> reciprocal = T{1} / a;
  const var<T> series = polynomial<T>(reciprocal * reciprocal, constants<T>::stirling);
  return {leading.high, leading.low + fma(series, reciprocal, constants<T>::stirling_offset[0])};
}

/// For a large |x|. Below zero, |Γ(-a)| = π / (a |sin πa| Γ(a)).
template <class T>
gamma_terms<T> gamma_far_from_origin(const var<T>& x) {
  const var<T> a = abs(x);
  const twofold<T> series = stirlings_series(a);
  const var<T> t = a - round(a);
  const var<T> sine_over_pi = fma(polynomial<T>(t * t, constants<T>::sin_pi) * (t * t), t, t);
  const var<T> side = copysign(T{1}, x);
  return {{side * series.high, side * series.low}, exact_product(a, sine_over_pi), T{-1}};
}

/// For x = whole + t, by Γ(x + 1) = x Γ(x) from Γ(2 + t).
template <class T>
gamma_terms<T> gamma_by_recurrence(const var<T>& x, const var<T>& whole, const var<T>& t) {
  using c = constants<T>;
  const twofold<T> slope = exact_sum<T>(c::lgamma_slope[0], t * polynomial(t, c::lgamma));
  gamma_terms<T> terms{product<T>({slope.high, slope.low + c::lgamma_slope[1]}, {t, T{0}}),
                       {T{1}, T{0}},
                       select(whole > T{2}, T{1}, T{-1})};
  var<T> step = min(T{2} - whole, T{0});
  const var<T> last = max(T{2} - whole, T{0});
  while_([&] { return step < last; },
         [&] {
           const var<T> next = x + step;
           const twofold<T> leading = exact_product(terms.factor.high, next);
           terms.factor = {leading.high, fma(terms.factor.low, next, leading.low)};
           step += T{1};
         });
  return terms;
}

/// The u for which lgamma(whole + u) is 0, on t's side of that pole. It is 0 if there is none.
template <class T>
twofold<T> zero_beside(const var<T>& whole, const var<T>& t) {
  constexpr auto& zeros = constants<T>::lgamma_zeros;
  constexpr std::uint32_t words_each = sizeof(T) / 4;
  static constexpr auto words = std::bit_cast<std::array<std::uint32_t, zeros.size() * words_each>>(zeros);
  static_assert(std::endian::native == std::endian::little);

  const u32 first = cast<std::uint32_t>(cast<std::int32_t>(fma(whole, T{-4}, select(t > T{0}, T{-6}, T{-8}))));
  const auto number = [&](std::uint32_t k) {
    const auto word = [&](std::uint32_t j) {
      return u32(detail::record_lookup(words, ((first + k) * words_each + j).handle()));
    };
    if constexpr (words_each == 1) {
      return bit_cast<T>(word(0));
    } else {
      return bit_cast<T>(cast<std::uint64_t>(word(1)) << 32 | word(0));
    }
  };
  return {number(0), number(1)};
}

/// Near a zero the recurrence's terms cancel entirely. So this is its difference between x and the zero, in which each
/// term is a multiple of `distance`, which is t - zero.
template <class T>
gamma_terms<T> gamma_near_zero(const var<T>& x, const var<T>& t, const var<T>& zero, const twofold<T>& distance) {
  using c = constants<T>;
  // Horner's rule for lgamma(2 + t), and beside it for the slope of its secant.
  var<T> value = c::lgamma.back();
  var<T> secant = value;
  for (std::size_t k = c::lgamma.size(); k-- > 0;) {
    value = fma(value, t, k == 0 ? c::lgamma_slope[0] : c::lgamma[k - 1]);
    secant = fma(secant, zero, value);
  }

  // Each factor at the zero is 1 - distance / factor times that at x. This is the product of those, less 1.
  twofold<T> excess{T{0}, T{0}};
  var<T> factor = x;
  while_([&] { return factor < t + T{2}; },
         [&] {
           const twofold<T> part = quotient<T>(distance, -factor);
           excess = sum_of(sum_of(excess, part), product(excess, part));
           factor += T{1};
         });
  const twofold<T> ratio = exact_sum<T>(T{1}, excess.high);
  return {exact_product(distance.high, secant), {ratio.high, ratio.low + excess.low}, T{1}};
}

template <class T>
gamma_terms<T> gamma_near_origin(const var<T>& x) {
  // t is from -5/8 to 3/8, which parts the two zeros between -3 and -2 where the function turns.
  const var<T> whole = floor(x + T{0.625});
  const var<T> t = x - whole;
  gamma_terms<T> terms = gamma_by_recurrence(x, whole, t);
  if_(whole <= T{-2}, [&] {
    const twofold<T> zero = zero_beside(whole, t);
    // The first difference is exact wherever it is used.
    const twofold<T> distance = exact_sum<T>(t - zero.high, -zero.low);
    if_(abs(distance.high) < T{0.5} * abs(zero.high), [&] { terms = gamma_near_zero(x, t, zero.high, distance); });
  });
  return terms;
}

template <class T>
var<T> log_gamma(const var<T>& x) {
  using f = format<T>;
  // Below the last pole of the table, no T is near a zero.
  constexpr T lowest = T{-1.5} - static_cast<T>(constants<T>::lgamma_zeros.size()) / 4;
  constexpr T large = 8;

  gamma_terms<T> terms;
  if_(x > lowest && x < large, [&] { terms = gamma_near_origin(x); }).else_([&] { terms = gamma_far_from_origin(x); });
  var<T> result = terms.lead.high + terms.lead.low;
  if_(x < large, [&] {
    const twofold<T> logarithm_of_factor = fine_logarithm<T>(abs(terms.factor.high));
    const var<T> low = logarithm_of_factor.low + terms.factor.low / terms.factor.high;
    const twofold<T> sum = exact_sum<T>(terms.lead.high, terms.sign * logarithm_of_factor.high);
    result = sum.high + (sum.low + fma(terms.sign, low, terms.lead.low));
  });
  // An overflow leaves a NaN in the low parts.
  const boolean is_infinite = (x <= T{0} && trunc(x) == x) || x == f::infinity() || isnan(result);
  return select(isnan(x), x, select(is_infinite, f::infinity(), result));
}

}  // namespace yoke::maths
