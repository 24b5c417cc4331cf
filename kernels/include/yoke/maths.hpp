#pragma once

// Maths on traced values. Every function gives the same bits on every exact device.

#include <limits>
#include <utility>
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

namespace detail::extremes {

template <value A, value B>
auto min(const A& a, const B& b) {
  return detail::apply<common<A, B>>(op::min, a, b);
}
template <value A, value B>
auto max(const A& a, const B& b) {
  return detail::apply<common<A, B>>(op::max, a, b);
}

struct least {
  template <class A, class B>
  constexpr auto operator()(const A& a, const B& b) const -> decltype(min(a, b)) {
    return min(a, b);
  }
};
struct greatest {
  template <class A, class B>
  constexpr auto operator()(const A& a, const B& b) const -> decltype(max(a, b)) {
    return max(a, b);
  }
};

}  // namespace detail::extremes

/// `min(a, b)` is `b < a ? b : a` and `max(a, b)` is `a < b ? b : a`, so a NaN in either place gives `a`.
///
/// As the operator of a reduction or a scan: the smallest or the largest value that is not NaN. Where there is none,
/// the type's other end, which may be infinite.
inline constexpr detail::extremes::least min;
inline constexpr detail::extremes::greatest max;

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

/// 1 / sqrt(x), within 2 ulp.
template <detail::value A>
auto rsqrt(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::rsqrt, x);
}

/// The cube root, within 4 ulp, and exact for cubes.
template <detail::value A>
auto cbrt(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::cbrt, x);
}

/// sqrt(x² + y²), within 4 ulp. The squares neither overflow nor underflow.
template <detail::value A, detail::value B>
auto hypot(const A& x, const B& y) {
  return detail::apply<detail::real<A, B>>(detail::op::hypot, x, y);
}

/// e to the power x, within 4 ulp.
template <detail::value A>
auto exp(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::exp, x);
}

/// 2 to the power x, within 4 ulp, and exact for whole numbers.
template <detail::value A>
auto exp2(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::exp2, x);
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

/// sin(x) and cos(x), for little more than the cost of one: `auto [s, c] = sincos(x)`.
template <detail::value A>
auto sincos(const A& x) {
  const var<detail::real<A>> angle = x;
  return std::pair{yoke::sin(angle), yoke::cos(angle)};
}

/// The same, as C and CUDA spell it.
template <detail::value A, class T>
void sincos(const A& x, var<T>* sine, var<T>* cosine) {
  const auto both = yoke::sincos(x);
  *sine = both.first;
  *cosine = both.second;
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

/// The logarithm to base 10, within 4 ulp, and exact for powers of 10.
template <detail::value A>
auto log10(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::log10, x);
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

/// The hyperbolic sine, within 4 ulp.
template <detail::value A>
auto sinh(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::sinh, x);
}

/// The hyperbolic cosine, within 4 ulp.
template <detail::value A>
auto cosh(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::cosh, x);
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

/// The logarithm of the magnitude of the gamma function, within 4 ulp also near its zeros.
template <detail::value A>
auto lgamma(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::lgamma, x);
}

/// x times 2 to the power `exponent`. It is exact unless it overflows, or loses bits as a subnormal number.
template <detail::value A, detail::integer B>
auto ldexp(const A& x, const B& exponent) {
  return detail::apply<detail::real<A>>(detail::op::ldexp, x, exponent);
}

/// x as a fraction of magnitude from ½ up to 1, and an i32 power of 2: `auto [fraction, exponent] = frexp(x)`. Zero,
/// infinity and NaN give themselves and 0.
template <detail::value A>
auto frexp(const A& x) {
  using T = detail::real<A>;
  return std::pair{detail::apply<T>(detail::op::frexp_fraction, x),
                   yoke::cast<std::int32_t>(detail::apply<T>(detail::op::frexp_exponent, x))};
}

/// The same, as <cmath> spells it.
template <detail::value A>
auto frexp(const A& x, i32* exponent) {
  const auto both = yoke::frexp(x);
  *exponent = both.second;
  return both.first;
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

/// Whether x is plus or minus infinity.
template <detail::value A>
boolean isinf(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::abs, x) > std::numeric_limits<detail::real<A>>::max();
}

/// Whether x is neither infinite nor NaN.
template <detail::value A>
boolean isfinite(const A& x) {
  return detail::apply<detail::real<A>>(detail::op::abs, x) <= std::numeric_limits<detail::real<A>>::max();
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

/// The number of zeros above the highest set bit, in x's own width. For 0 it is that width.
template <detail::integer A>
i32 countl_zero(const A& x) {
  return detail::apply<std::make_unsigned_t<detail::value_t<A>>>(detail::op::countl_zero, x);
}

/// The number of zeros below the lowest set bit. For 0 it is x's own width.
template <detail::integer A>
i32 countr_zero(const A& x) {
  return detail::apply<std::make_unsigned_t<detail::value_t<A>>>(detail::op::countr_zero, x);
}

/// The high half of the full product, in the type of `c ? a : b`. So two u8 give a u8.
template <detail::integer A, detail::integer B>
auto mul_hi(const A& a, const B& b) {
  static_assert(!std::is_same_v<detail::common<A, B>, bool>, "yoke::mul_hi needs integers");
  return detail::apply<detail::common<A, B>>(detail::op::mul_hi, a, b);
}

}  // namespace yoke
