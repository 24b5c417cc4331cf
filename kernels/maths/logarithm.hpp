#pragma once

#include <numbers>

#include "maths/support.hpp"

namespace yoke::maths {

/// A positive number as 2ⁿ (1 + d), with 1 + d between √½ and √2.
template <class T>
struct split_number {  // NOLINT(bugprone-exception-escape): its moves are not noexcept.
  var<T> n;
  var<T> d;
};

template <class T>
split_number<T> split_exponent(const var<T>& x) {
  using f = format<T>;
  using word = typename f::word;
  constexpr word root_half = std::bit_cast<word>(std::numbers::sqrt2_v<T> / 2);
  constexpr word one = std::bit_cast<word>(T{1});

  const boolean subnormal = x < f::min();
  const var<word> bits = bit_cast<word>(select(subnormal, x / f::epsilon(), x)) + (one - root_half);
  const var<T> exponent = bit_cast<T>((bits >> f::fraction_bits) + std::bit_cast<word>(f::rounder));
  return {exponent - select(subnormal, f::rounder + f::bias + f::fraction_bits, f::rounder + f::bias),
          bit_cast<T>((bits & f::fraction_mask) + root_half) - T{1}};
}

/// log(1 + d) = 2 atanh s, with s = d / (d + 2).
template <class T>
var<T> logarithm_near_one(const var<T>& d) {
  // 2s = d - s d, so the exact d leads and the rounding of s reaches only the correction.
  const var<T> s = d / (d + T{2});
  const var<T> square = s * s;
  return fma(s, fma(square, polynomial(square, constants<T>::log), -d), d);
}

/// `result` where x is positive and finite, and what every logarithm gives elsewhere.
template <class T>
var<T> within_domain(const var<T>& x, const var<T>& result) {
  using f = format<T>;
  const var<T> otherwise = select(x == T{0}, -f::infinity(), f::quiet_NaN());
  return select(x > T{0}, select(x == f::infinity(), x, result), otherwise);
}

template <class T>
var<T> logarithm(const var<T>& x) {
  const auto [n, d] = split_exponent(x);
  return within_domain<T>(x, fma(n, constants<T>::ln2[0], fma(n, constants<T>::ln2[1], logarithm_near_one(d))));
}

template <class T>
var<T> binary_logarithm(const var<T>& x) {
  const auto [n, d] = split_exponent(x);
  const var<T> rest = logarithm_near_one(d);
  return within_domain<T>(x, fma(rest, constants<T>::log2e[0], fma(rest, constants<T>::log2e[1], n)));
}

template <class T>
var<T> decimal_logarithm(const var<T>& x) {
  using c = constants<T>;
  const auto [n, d] = split_exponent(x);
  const var<T> rest = logarithm_near_one(d);
  const var<T> low = fma(rest, c::log10e[1], n * c::log10_2[1]);
  return within_domain<T>(x, fma(n, c::log10_2[0], fma(rest, c::log10e[0], low)));
}

/// What the rounding of 1 + x lost comes back through the derivative.
template <class T>
var<T> logarithm_of_one_plus(const var<T>& x) {
  const var<T> sum = x + T{1};
  const var<T> lost = (x - (sum - T{1})) / sum;
  const auto [n, d] = split_exponent(sum);
  const var<T> result = fma(n, constants<T>::ln2[0], logarithm_near_one(d) + fma(n, constants<T>::ln2[1], lost));
  return select(x == T{0}, x, within_domain(sum, result));
}

/// atanh a = log(1 + 2a / (1 - a)) / 2. For a small a, the quotient is written so that the exact 2a leads.
template <class T>
var<T> inverse_hyperbolic_tangent(const var<T>& x) {
  const var<T> a = abs(x);
  const var<T> quotient = (a + a) / (T{1} - a);
  return copysign(T{0.5} * logarithm_of_one_plus<T>(select(a < T{0.5}, fma(quotient, a, a + a), quotient)), x);
}

}  // namespace yoke::maths
