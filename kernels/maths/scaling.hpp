#pragma once

// frexp and ldexp. A library call has one type, so their exponents are whole numbers in floating point.

#include "maths/exponential.hpp"

namespace yoke::maths {

template <class T>
boolean has_exponent(const var<T>& x) {
  return x != T{0} && isfinite(x);
}

/// The bits of x, or of x / epsilon if it is subnormal.
template <class T>
auto normal_bits(const var<T>& x) {
  using f = format<T>;
  return bit_cast<typename f::word>(select(abs(x) < f::min(), x * (1 / f::epsilon()), x));
}

template <class T>
var<T> binary_fraction(const var<T>& x) {
  using f = format<T>;
  using word = typename f::word;
  constexpr word kept = f::fraction_mask | std::bit_cast<word>(-T{0});
  return select(has_exponent(x), bit_cast<T>((normal_bits(x) & kept) | std::bit_cast<word>(T{0.5})), x);
}

template <class T>
var<T> binary_exponent(const var<T>& x) {
  using f = format<T>;
  constexpr T offset = f::rounder + (f::bias - 1);
  const var<T> stored =
      bit_cast<T>((normal_bits(x) << 1 >> (f::fraction_bits + 1)) + std::bit_cast<typename f::word>(f::rounder));
  return select(has_exponent(x), stored - select(abs(x) < f::min(), offset + f::fraction_bits, offset), T{0});
}

/// x 2ⁿ. Scaling the fraction rounds only once, however small the result is.
template <class T>
var<T> times_power_of_two(const var<T>& x, const var<T>& n) {
  const var<T> exponent = clamp(binary_exponent(x) + n, -exp2_limit<T>, exp2_limit<T>);
  return scale<T>(binary_fraction(x), exponent + format<T>::rounder);
}

}  // namespace yoke::maths
