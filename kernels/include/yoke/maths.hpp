#pragma once

// Maths on traced values. Every function gives the same bits on every exact device.

#include <yoke/operators.hpp>

namespace yoke {
namespace detail {

/// As in <cmath>: float if every operand is a float, and double otherwise.
template <class... Operands>
using real = std::conditional_t<(std::is_same_v<value_t<Operands>, float> && ...), float, double>;

}  // namespace detail

/// The magnitude. The most negative integer is its own magnitude.
template <detail::value A>
auto abs(const A& x) {
  return detail::apply<detail::promoted<A>>(detail::op::abs, x);
}

/// `b < a ? b : a`, so a NaN in either place gives `a`.
template <detail::value A, detail::value B>
auto min(const A& a, const B& b) {
  return detail::apply<detail::common<A, B>>(detail::op::min, a, b);
}

/// `a < b ? b : a`, so a NaN in either place gives `a`.
template <detail::value A, detail::value B>
auto max(const A& a, const B& b) {
  return detail::apply<detail::common<A, B>>(detail::op::max, a, b);
}

/// `min(max(x, low), high)`.
template <detail::value A, detail::value B, detail::value C>
auto clamp(const A& x, const B& low, const C& high) {
  return yoke::min(yoke::max(x, low), high);
}

/// The nearest whole number towards minus infinity.
template <detail::value A>
auto floor(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::floor, x);
}

/// The nearest whole number towards plus infinity.
template <detail::value A>
auto ceil(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::ceil, x);
}

/// The nearest whole number towards zero.
template <detail::value A>
auto trunc(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::trunc, x);
}

/// The nearest whole number, with halves away from zero.
template <detail::value A>
auto round(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::round, x);
}

/// The square root, correctly rounded.
template <detail::value A>
auto sqrt(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::sqrt, x);
}

/// e to the power x, within 4 ulp.
template <detail::value A>
auto exp(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::exp, x);
}

/// The natural logarithm, within 4 ulp.
template <detail::value A>
auto log(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::log, x);
}

/// The sine of x radians, within 4 ulp for any x.
template <detail::value A>
auto sin(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::sin, x);
}

/// The cosine of x radians, within 4 ulp for any x.
template <detail::value A>
auto cos(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::cos, x);
}

/// exp(x) - 1, within 4 ulp also near 0.
template <detail::value A>
auto expm1(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::expm1, x);
}

/// log(1 + x), within 4 ulp also near 0.
template <detail::value A>
auto log1p(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::log1p, x);
}

/// The logarithm to base 2, within 4 ulp, and exact for powers of 2.
template <detail::value A>
auto log2(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::log2, x);
}

/// The tangent of x radians, within 4 ulp for any x.
template <detail::value A>
auto tan(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::tan, x);
}

/// The angle from -π/2 to π/2 whose sine is x, within 4 ulp.
template <detail::value A>
auto asin(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::asin, x);
}

/// The angle from 0 to π whose cosine is x, within 4 ulp.
template <detail::value A>
auto acos(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::acos, x);
}

/// The angle from -π/2 to π/2 whose tangent is x, within 4 ulp.
template <detail::value A>
auto atan(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::atan, x);
}

/// The hyperbolic tangent, within 4 ulp.
template <detail::value A>
auto tanh(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::tanh, x);
}

/// The inverse of tanh, within 4 ulp.
template <detail::value A>
auto atanh(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::atanh, x);
}

/// The error function, within 4 ulp.
template <detail::value A>
auto erf(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::erf, x);
}

/// 1 - erf(x), within 4 ulp also where it is tiny.
template <detail::value A>
auto erfc(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::erfc, x);
}

/// What is left of x after taking whole multiples of y towards zero. It is exact, and has x's sign.
template <detail::value A, detail::value B>
auto fmod(const A& x, const B& y) {
  return detail::apply<detail::real<A, B>>(detail::op::fmod, x, y);
}

/// x to the power y, within 4 ulp, with the special cases of std::pow.
template <detail::value A, detail::value B>
auto pow(const A& x, const B& y) {
  return detail::apply<detail::real<A, B>>(detail::op::pow, x, y);
}

/// The angle from -π to π of the point (x, y), within 4 ulp.
template <detail::value A, detail::value B>
auto atan2(const A& y, const B& x) {
  return detail::apply<detail::real<A, B>>(detail::op::atan2, y, x);
}

/// The first operand with the sign of the second.
template <detail::value A, detail::value B>
auto copysign(const A& magnitude, const B& sign) {
  return detail::apply<detail::real<A, B>>(detail::op::copysign, magnitude, sign);
}

/// Whether x is not a number.
template <detail::value A>
boolean isnan(const A& x) {
  return detail::apply<bool, detail::real<A>>(detail::op::not_equal, x, x);
}

/// `a * b + c` with one rounding. Yoke never fuses on its own.
template <detail::value A, detail::value B, detail::value C>
auto fma(const A& a, const B& b, const C& c) {
  return detail::apply<detail::real<A, B, C>>(detail::op::fma, a, b, c);
}

/// x rotated left within its own width. A negative count rotates right.
template <detail::integer A, detail::integer B>
auto rotl(const A& x, const B& count) {
  static_assert(!std::is_same_v<detail::value_t<A>, bool>, "yoke::rotl needs an integer");
  return detail::apply<detail::value_t<A>>(detail::op::rotate_left, x, count);
}

/// The number of set bits in x's own width.
template <detail::integer A>
i32 popcount(const A& x) {
  return detail::apply<std::make_unsigned_t<detail::value_t<A>>>(detail::op::popcount, x);
}

}  // namespace yoke
