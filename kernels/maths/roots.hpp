#pragma once

#include "maths/logarithm.hpp"
#include "maths/twofold.hpp"

namespace yoke::maths {

template <class T>
var<T> reciprocal_square_root(const var<T>& x) {
  return T{1} / sqrt(x);
}

/// With |x| = 8ⁿ m, the root is 2ⁿ ∛m. Newton's steps for 1 / ∛m need no division.
template <class T>
var<T> cube_root(const var<T>& x) {
  using f = format<T>;
  using word = typename f::word;
  constexpr T third = T{1} / 3;
  constexpr auto root_of_two = static_cast<T>(1.2599210498948732);

  const auto [exponent, d] = split_exponent<T>(abs(x));
  const var<T> sum = fma(exponent, third, f::rounder);
  const var<T> left_over = fma(sum - f::rounder, T{-3}, exponent);
  const auto for_left_over = [&](T if_one) {
    return select(left_over == T{0}, T{1}, select(left_over > T{0}, if_one, 1 / if_one));
  };
  const var<T> m = (d + T{1}) * for_left_over(2);
  var<T> inverse = polynomial(d, constants<T>::inverse_cbrt) * for_left_over(1 / root_of_two);
  if constexpr (sizeof(T) == 8) inverse = fma(fma(-m * inverse, inverse * inverse, T{1}), inverse * third, inverse);

  // The last step has an exact residue, so that the root of a cube is exact.
  const var<T> slope = inverse * inverse;
  const var<T> root = m * slope;
  const twofold<T> square = exact_product(root, root);
  const var<T> residue = fma(-square.low, root, fma(-square.high, root, m));
  const var<T> power_of_two = bit_cast<T>((bit_cast<word>(sum) + f::bias) << f::fraction_bits);
  return select(x != T{0} && isfinite(x), copysign(fma(residue, slope * third, root) * power_of_two, x), x);
}

/// The sides are scaled by a power of two, so that the longer is near 1. One of Newton's steps then makes up for the
/// rounding of their squares.
template <class T>
var<T> hypotenuse(const var<T>& x, const var<T>& y) {
  using f = format<T>;
  using word = typename f::word;
  constexpr word twice_one = 2 * std::bit_cast<word>(T{1});

  const boolean y_is_longer = abs(x) < abs(y);
  const var<T> longer = abs(select(y_is_longer, y, x));
  const var<T> shorter = abs(select(y_is_longer, x, y));
  const var<word> unit = bit_cast<word>(clamp(longer, f::min(), 1 / f::min())) & ~f::fraction_mask;
  const var<T> a = longer * bit_cast<T>(twice_one - unit);
  const var<T> b = shorter * bit_cast<T>(twice_one - unit);

  const twofold<T> first = exact_product(a, a);
  const twofold<T> second = exact_product(b, b);
  const twofold<T> sum = ordered_sum(first.high, second.high);
  const var<T> root = sqrt(sum.high);
  const var<T> residue = fma(-root, root, sum.high) + (sum.low + (first.low + second.low));
  const var<T> result = select(root == T{0}, root, root + residue / (root + root)) * bit_cast<T>(unit);
  // An infinite side wins over a NaN.
  return select(isinf(x) || isinf(y), f::infinity(), result);
}

}  // namespace yoke::maths
