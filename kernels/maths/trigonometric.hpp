#pragma once

#include <numbers>

#include "maths/twofold.hpp"

namespace yoke::maths {

/// An angle as `quarters` π/2 + `rest`, with |rest| at most about π/4. Only the two low bits of `quarters` count.
template <class T>
struct reduced_angle {  // NOLINT(bugprone-exception-escape): its moves are not noexcept.
  var<typename format<T>::word> quarters;
  var<T> rest;
  var<T> lost;  ///< To the roundings of `rest`. Only the tangent needs it.
};

/// Payne and Hanek's reduction, for x of at least 1. With x = m 2ᵉ, the bits of 2/π before a window only add whole
/// turns to x 2/π, and those after it are too small to matter. So the window times m, in 32-bit limbs, is the answer.
template <class T>
reduced_angle<T> reduce_large(const var<T>& x) {
  using f = format<T>;
  using word = typename f::word;
  constexpr std::size_t limbs = sizeof(T) == 4 ? 3 : 6;

  const var<word> bits = bit_cast<word>(x);
  const u64 m = (bits & f::fraction_mask) | (f::fraction_mask + 1);
  const u32 start = cast<std::uint32_t>(bits >> f::fraction_bits) - (f::bias + f::fraction_bits + 2 - two_over_pi_lead);
  const auto table = [&](std::size_t k) {
    return u32(detail::record_lookup(two_over_pi, ((start >> 5) + static_cast<std::uint32_t>(k)).handle()));
  };

  // Each array has its lowest limb first.
  std::array<u64, limbs> window;
  for (std::size_t k = 0; k < limbs; ++k) {
    window[limbs - 1 - k] = table(k) << (start & 31U) | table(k + 1) >> 1 >> (~start & 31U);
  }
  constexpr std::uint64_t low_half = 0xffffffff;
  std::array<u64, limbs> product;
  for (std::size_t j = 0; j < sizeof(T) / 4; ++j) {
    u64 carry = 0;
    for (std::size_t k = 0; j + k < limbs; ++k) {
      carry = (carry >> 32) + product[j + k] + (m >> (32 * j) & low_half) * window[k];
      product[j + k] = carry & low_half;
    }
  }

  // The top two bits count quarter turns. The bits below, read as signed, are the distance to the nearest one.
  const u64 top = product[limbs - 1] << 32 | product[limbs - 2];
  const i64 distance = cast<std::int64_t>(top << 2 | product[limbs - 3] >> 30);
  const var<T> high = cast<T>(distance);
  var<T> fraction = high * T{0x1p-64};
  var<T> low = cast<T>(distance - cast<std::int64_t>(high)) * T{0x1p-64};
  if constexpr (limbs > 3) {
    const var<T> below = cast<T>(cast<std::int64_t>((product[limbs - 3] << 32 | product[limbs - 4]) << 2 >> 11));
    const twofold<T> sum = ordered_sum<T>(fraction, below * T{0x1p-117});
    fraction = sum.high;
    low += sum.low;
  }
  constexpr auto& half_pi = constants<T>::half_pi;
  const var<T> rest = fma(fraction, half_pi[0], fraction * half_pi[1]);
  const var<T> lost = fma(low, half_pi[0], fma(fraction, half_pi[1], fma(fraction, half_pi[0], -rest)));
  // x - x makes infinity NaN.
  return {(top + (std::uint64_t{1} << 61)) >> 62, rest + (x - x), lost};
}

/// For x that is not negative.
template <class T>
reduced_angle<T> reduce(const var<T>& x) {
  using f = format<T>;
  // Up to here, three parts of π/2 hold enough bits.
  constexpr T large = sizeof(T) == 4 ? 0x1p15 : 0x1p30;
  const var<T> sum = fma(x, 2 * std::numbers::inv_pi_v<T>, f::rounder);
  const var<T> n = sum - f::rounder;
  constexpr auto& half_pi = constants<T>::half_pi;
  const var<T> rest = subtract_multiple(x, n, half_pi);
  const twofold<T> second = exact_product<T>(n, -half_pi[1]);
  const twofold<T> both = exact_sum<T>(fma(n, -half_pi[0], x), second.high);
  reduced_angle<T> angle{bit_cast<typename f::word>(sum), rest,
                         fma(n, -half_pi[2], (both.high - rest) + (both.low + second.low))};
  if_(x > large, [&] { angle = reduce_large(x); });
  return angle;
}

/// Both come from one reduction and the same two polynomials.
template <class T>
std::array<var<T>, 2> sine_and_cosine(const var<T>& x) {
  using word = typename format<T>::word;
  constexpr word sign = std::bit_cast<word>(-T{0});
  const reduced_angle<T> angle = reduce<T>(abs(x));
  const var<T> square = angle.rest * angle.rest;
  const var<T> sine = fma(polynomial(square, constants<T>::sin) * square, angle.rest, angle.rest);
  const var<T> cosine = fma(polynomial(square, constants<T>::cos), square, T{1});
  const auto bits_of_sine = [&](const var<word>& quarters) {
    return bit_cast<word>(select((quarters & 1U) == 0U, sine, cosine)) ^ (quarters & 2U) << (8 * sizeof(T) - 2);
  };
  return {bit_cast<T>(bits_of_sine(angle.quarters) ^ (bit_cast<word>(x) & sign)),
          bit_cast<T>(bits_of_sine(angle.quarters + 1U))};
}

template <class T>
var<T> tangent(const var<T>& x) {
  const auto [quarters, rest, lost] = reduce<T>(abs(x));
  const twofold<T> square = exact_product(rest, rest);
  const var<T> cubic = polynomial(square.high, constants<T>::sin) * square.high;
  const var<T> up = rest + fma(cubic, rest, fma(T{-0.5} * square.high, lost, lost));
  const var<T> quadratic = polynomial(square.high, constants<T>::cos);
  const var<T> across = T{1} + fma(quadratic, square.high, fma(-rest, lost, T{-0.5} * square.low));
  const boolean even = (quarters & 1U) == 0U;
  return copysign(T{1}, x) * (select(even, up, -across) / select(even, across, up));
}

}  // namespace yoke::maths
