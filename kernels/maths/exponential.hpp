#pragma once

#include <numbers>

#include "maths/support.hpp"

namespace yoke::maths {

/// Beyond this, exp is 0 or infinite.
template <class T>
inline constexpr T exp_limit = sizeof(T) == 4 ? 105 : 747;
/// The same for exp2.
template <class T>
inline constexpr T exp2_limit = sizeof(T) == 4 ? 152 : 1077;

/// x 2ⁿ, given n + rounder. 2ⁿ may not be a normal number, but its two halves are.
template <class T>
var<T> scale(const var<T>& x, const var<T>& n_and_rounder) {
  using f = format<T>;
  using word = typename f::word;
  // The shifts drop the rounder's own bits.
  const var<word> exponents = bit_cast<word>(n_and_rounder) + 2 * f::bias;
  const var<word> half = exponents >> 1;
  return x * bit_cast<T>(half << f::fraction_bits) * bit_cast<T>((exponents - half) << f::fraction_bits);
}

/// With x = n ln 2 + r, exp x = 2ⁿ exp r. Half of that is finite for a little longer.
template <class T, bool Halved = false>
var<T> exponential(const var<T>& x) {
  using f = format<T>;
  // A NaN passes through.
  const var<T> bounded = clamp(x, -exp_limit<T>, exp_limit<T>);
  const var<T> sum = fma(bounded, std::numbers::log2e_v<T>, f::rounder);
  const var<T> r = subtract_multiple(bounded, sum - f::rounder, constants<T>::ln2);
  return scale<T>(fma(fma(polynomial(r, constants<T>::exp), r, T{1}), r, T{1}), Halved ? sum - T{1} : sum);
}

template <class T>
var<T> binary_exponential(const var<T>& x) {
  using f = format<T>;
  const var<T> bounded = clamp(x, -exp2_limit<T>, exp2_limit<T>);
  const var<T> sum = bounded + f::rounder;
  const var<T> r = bounded - (sum - f::rounder);
  return scale<T>(fma(polynomial(r, constants<T>::exp2), r, T{1}), sum);
}

/// exp x - 1 = 2ⁿ (exp r - 1) + (2ⁿ - 1). Half of that is computed, since 2ⁿ may overflow.
template <class T>
var<T> exponential_minus_one(const var<T>& x) {
  using f = format<T>;
  using word = typename f::word;
  const var<T> bounded = clamp(x, T{-40}, T{sizeof(T) == 4 ? 89 : 710});
  const var<T> sum = fma(bounded, std::numbers::log2e_v<T>, f::rounder);
  const var<T> r = subtract_multiple(bounded, sum - f::rounder, constants<T>::ln2);
  const var<T> near_zero = fma(polynomial(r, constants<T>::expm1) * r, r, r);
  const var<T> half = bit_cast<T>((bit_cast<word>(sum) + (f::bias - 1)) << f::fraction_bits);
  return select(abs(x) < f::epsilon() / 4, x, T{2} * fma(half, near_zero, half - T{0.5}));
}

template <class T>
var<T> hyperbolic_sine(const var<T>& x) {
  const var<T> a = abs(x);
  const var<T> half = exponential<T, true>(a);
  const var<T> near_zero = fma(polynomial<T>(a * a, constants<T>::sinh) * (a * a), a, a);
  return copysign(select(a < T{1}, near_zero, half - T{0.25} / half), x);
}

template <class T>
var<T> hyperbolic_cosine(const var<T>& x) {
  const var<T> half = exponential<T, true>(abs(x));
  return half + T{0.25} / half;
}

template <class T>
var<T> hyperbolic_tangent(const var<T>& x) {
  // From here on the result rounds to 1.
  constexpr T flat = 20;
  const var<T> grown = exponential_minus_one<T>(T{2} * min(abs(x), flat));
  return copysign(grown / (grown + T{2}), x);
}

}  // namespace yoke::maths
