#pragma once

// Conversions to and from floating-point numbers of 16 bits. They are written once, for plain and for traced numbers,
// in integer operations, so that no device and no floating-point mode has a say in the result.

#include <yoke/detail/scalar.hpp>

namespace yoke::detail {

/// What the conversions need besides operators. kernels/trace/narrow_floats.cpp has the same for traced numbers.
struct plain_numbers {
  template <class T>
  using number = T;

  template <class To, class From>
  static constexpr To convert(From value) {
    return static_cast<To>(value);
  }
  template <class To, class From>
  static constexpr To reinterpret(From value) {
    return std::bit_cast<To>(value);
  }
  template <class T>
  static constexpr T pick(bool condition, T a, T b) {
    return condition ? a : b;
  }
};

/// The bits of the number nearest to a float or a double.
template <unsigned ExponentBits, class Real, class Numbers>
constexpr auto narrowed_real(const typename Numbers::template number<Real>& real) {
  using word = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  using number = typename Numbers::template number<word>;
  constexpr word wide_fraction = sizeof(Real) == 4 ? 23 : 52;
  constexpr word wide_bias = sizeof(Real) == 4 ? 127 : 1023;
  constexpr word fraction = 15 - ExponentBits;
  constexpr word dropped = wide_fraction - fraction;
  constexpr word least_normal = wide_bias + 2 - (word{1} << (ExponentBits - 1));  // As an exponent of Real.
  constexpr word infinity = ((word{1} << ExponentBits) - 1) << fraction;
  const auto lesser = [](const number& a, const number& b) { return Numbers::pick(a < b, a, b); };

  const auto bits = Numbers::template reinterpret<word>(real);
  const number magnitude = bits & ~word{0} >> 1;
  // Taking `exponent - 1` off leaves a normal result's own exponent, and otherwise the leading 1 of the significand.
  const number exponent = lesser(magnitude >> wide_fraction, least_normal);
  const number below = Numbers::pick(exponent == word{0}, exponent, number(exponent - 1));
  const number exact = magnitude - (below << wide_fraction);
  const number shift = lesser(dropped + least_normal - 1 - below, wide_fraction + 2);
  // A carry out of the fraction raises the exponent, as it should.
  const number rounded = (exact + (word{1} << (shift - 1)) - 1 + (exact >> shift & 1)) >> shift;
  const number quiet_nan = (magnitude >> dropped & 0x7fff) | infinity | word{1} << (fraction - 1);
  const number result =
      Numbers::pick(magnitude > (2 * wide_bias + 1) << wide_fraction, quiet_nan, lesser(rounded, infinity));
  return Numbers::template convert<std::uint16_t>(result | (bits >> (8 * sizeof(word) - 16) & 0x8000));
}

/// The same for an integer. Its low bits are first folded into one, so that a float holds it and rounds as it would.
template <unsigned ExponentBits, class Integer, class Numbers>
constexpr auto narrowed_integer(const typename Numbers::template number<Integer>& integer) {
  using word = std::conditional_t<sizeof(Integer) <= 4, std::uint32_t, std::uint64_t>;
  using number = typename Numbers::template number<word>;
  const auto bits = Numbers::template convert<word>(integer);
  const number sign = std::is_signed_v<Integer> ? number(bits >> (8 * sizeof(word) - 1)) : number(word{0});
  const number magnitude = (bits ^ (word{0} - sign)) + sign;
  const auto if_from = [&](unsigned bit, word low_bits) {
    return Numbers::pick(magnitude >> bit != word{0}, number(low_bits), number(word{0}));
  };
  // Each step leaves from 11 to 24 bits.
  const number folded =
      sizeof(word) == 4 ? if_from(24, 14) : number(if_from(24, 14) + if_from(38, 14) + if_from(52, 12));
  const number low = (word{1} << folded) - 1;
  const auto real = Numbers::template convert<float>((magnitude | ((magnitude & low) + low)) & ~low);
  return Numbers::template convert<std::uint16_t>(narrowed_real<ExponentBits, float, Numbers>(real) | sign << 15);
}

template <unsigned ExponentBits, class T>
constexpr std::uint16_t narrowed(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return narrowed_real<ExponentBits, T, plain_numbers>(value);
  } else {
    return narrowed_integer<ExponentBits, T, plain_numbers>(value);
  }
}

/// The float that has the same value.
template <unsigned ExponentBits, class Numbers = plain_numbers>
constexpr auto widened(const typename Numbers::template number<std::uint32_t>& bits) {
  using number = typename Numbers::template number<std::uint32_t>;
  if constexpr (ExponentBits == 8) {
    return Numbers::template reinterpret<float>(bits << 16);
  } else {
    constexpr std::uint32_t fraction = 15 - ExponentBits;
    constexpr std::uint32_t bias = (1U << (ExponentBits - 1)) - 1;
    const number magnitude = bits & 0x7fffU;
    const number moved = magnitude << (23 - fraction);
    const number normal = Numbers::pick(magnitude >> fraction > 2 * bias, number(moved | 0xffU << 23),
                                        number(moved + ((127 - bias) << 23)));
    // A small integer converts exactly, which finds a subnormal's leading 1.
    const auto whole = Numbers::template reinterpret<std::uint32_t>(Numbers::template convert<float>(magnitude));
    const number subnormal = Numbers::pick(magnitude == 0U, magnitude, number(whole - ((bias + fraction - 1) << 23)));
    const number result = Numbers::pick(magnitude >> fraction == 0U, subnormal, normal);
    return Numbers::template reinterpret<float>(result | (bits & 0x8000U) << 16);
  }
}

}  // namespace yoke::detail
