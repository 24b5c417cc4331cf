#pragma once

#include <numbers>

#include "maths/support.hpp"

namespace yoke::maths {

/// With x = n ln 2 + r, exp x = 2ⁿ exp r.
template <class T>
var<T> exponential(const var<T>& x) {
  using f = format<T>;
  using word = typename f::word;
  // Beyond this the result is 0 or infinite. A NaN passes through.
  constexpr T limit = sizeof(T) == 4 ? 105 : 747;
  const var<T> bounded = clamp(x, -limit, limit);
  const var<T> sum = fma(bounded, std::numbers::log2e_v<T>, f::rounder);
  const var<T> r = subtract_multiple(bounded, sum - f::rounder, constants<T>::ln2);
  const var<T> near_one = fma(fma(polynomial(r, constants<T>::exp), r, T{1}), r, T{1});

  // 2ⁿ may not be a normal number, but its two halves are. The shifts drop the rounder's own bits.
  const var<word> exponents = bit_cast<word>(sum) + 2 * f::bias;
  const var<word> half = exponents >> 1;
  return near_one * bit_cast<T>(half << f::fraction_bits) * bit_cast<T>((exponents - half) << f::fraction_bits);
}

/// With x = 2ⁿ m and m between √½ and √2, log x = n ln 2 + 2 atanh((m - 1) / (m + 1)).
template <class T>
var<T> logarithm(const var<T>& x) {
  using f = format<T>;
  using word = typename f::word;
  constexpr word root_half = std::bit_cast<word>(std::numbers::sqrt2_v<T> / 2);
  constexpr word one = std::bit_cast<word>(T{1});

  const boolean subnormal = x < f::min();
  const var<word> bits = bit_cast<word>(select(subnormal, x / f::epsilon(), x)) + (one - root_half);
  const var<T> exponent = bit_cast<T>((bits >> f::fraction_bits) + std::bit_cast<word>(f::rounder));
  const var<T> n = exponent - select(subnormal, f::rounder + f::bias + f::fraction_bits, f::rounder + f::bias);
  const var<T> d = bit_cast<T>((bits & f::fraction_mask) + root_half) - T{1};

  // 2s = d - s d, so the exact d leads and the rounding of s reaches only the correction.
  const var<T> s = d / (d + T{2});
  const var<T> square = s * s;
  const var<T> log_m = fma(s, fma(square, polynomial(square, constants<T>::log), -d), d);
  const var<T> result = fma(n, constants<T>::ln2[0], fma(n, constants<T>::ln2[1], log_m));

  const var<T> otherwise = select(x == T{0}, -f::infinity(), f::quiet_NaN());
  return select(x > T{0}, select(x == f::infinity(), x, result), otherwise);
}

}  // namespace yoke::maths
