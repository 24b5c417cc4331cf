#pragma once

// What the maths functions share. They are written in the kernel language, so every device computes the same bits, and
// single precision never uses a double.

#include <limits>
#include <yoke/language.hpp>

#include "maths/constants.hpp"

namespace yoke::maths {

/// The layout of a floating-point type.
template <class T>
struct format : std::numeric_limits<T> {
  using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr word fraction_mask = (word{1} << fraction_bits) - 1;
  /// Adding this rounds a small number to a whole one, and leaves it in the sum's low bits.
  static constexpr T rounder = T{1.5} * static_cast<T>(word{1} << fraction_bits);
};

/// Horner's rule.
template <class T, std::size_t N>
var<T> polynomial(const var<T>& x, const std::array<T, N>& coefficients) {
  var<T> sum = coefficients.back();
  for (std::size_t k = N - 1; k-- > 0;) sum = fma(sum, x, coefficients[k]);
  return sum;
}

/// x - n * (the sum of `parts`), without losing the bits that cancel.
template <class T, std::size_t N>
var<T> subtract_multiple(var<T> x, const var<T>& n, const std::array<T, N>& parts) {
  for (const T part : parts) x = fma(n, -part, x);
  return x;
}

}  // namespace yoke::maths
