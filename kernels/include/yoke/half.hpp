#pragma once

// Floating-point numbers of 16 bits, for storage. They convert to float, which is what computes with them.

#include <yoke/detail/compound.hpp>
#include <yoke/detail/narrowing.hpp>

namespace yoke {

/// A sign, an exponent of that many bits, and a fraction of the rest. Any number converts to the nearest one, with ties
/// to even, whatever the thread's rounding mode.
template <unsigned ExponentBits>
struct narrow_float {
  static_assert(ExponentBits == 5 || ExponentBits == 8, "use yoke::half or yoke::bfloat16");

  /// Zero, or the nearest to a plain number.
  constexpr narrow_float() = default;
  template <detail::value U>
    requires(!detail::traced<U>)
  constexpr narrow_float(const U& number)
      : bits(detail::narrowed<ExponentBits>(static_cast<detail::value_t<U>>(number))) {}

  /// The number that has those bits.
  [[nodiscard]] static constexpr narrow_float from_bits(std::uint16_t bits) {
    return std::bit_cast<narrow_float>(bits);
  }

  /// The same number.
  constexpr operator float() const { return detail::widened<ExponentBits>(bits); }

  /// Each computes in float, or in double with a double, and then rounds.
  template <class U>
  constexpr narrow_float& operator+=(const U& other) {
    return *this = static_cast<float>(*this) + other;
  }
  template <class U>
  constexpr narrow_float& operator-=(const U& other) {
    return *this = static_cast<float>(*this) - other;
  }
  template <class U>
  constexpr narrow_float& operator*=(const U& other) {
    return *this = static_cast<float>(*this) * other;
  }
  template <class U>
  constexpr narrow_float& operator/=(const U& other) {
    return *this = static_cast<float>(*this) / other;
  }

  std::uint16_t bits = 0;  ///< The sign, the exponent and the fraction.
};

/// IEEE 754's binary16.
using half = narrow_float<5>;
/// The upper half of a float.
using bfloat16 = narrow_float<8>;

namespace detail {

/// The conversions of narrowing.hpp, traced.
operand record_narrowing(unsigned exponent_bits, operand number);
operand record_widening(unsigned exponent_bits, operand bits);

template <unsigned ExponentBits>
struct value_traits<narrow_float<ExponentBits>> {
  using type = float;
  using narrow = narrow_float<ExponentBits>;
  static constexpr bool traced = false;
};
template <unsigned ExponentBits>
struct value_traits<var<narrow_float<ExponentBits>>> : value_traits<narrow_float<ExponentBits>> {
  static constexpr bool traced = true;
};

template <unsigned ExponentBits>
struct kernel_type<narrow_float<ExponentBits>> {
  using traced = var<narrow_float<ExponentBits>>;
  // g++ 16 crashes if nothing here depends on the template's parameter.
  static constexpr layout shape{sizeof(narrow_float<ExponentBits>), scalar::u16};
  static traced make(part_source& parts) { return traced(parts.number(scalar::u16)); }
  static void list(const traced& value, operand*& next) { *next++ = value.bits.handle(); }
};

}  // namespace detail

/// A half or a bfloat16 in a kernel. It is a float to every operator and function, and rounds what it is given.
template <unsigned ExponentBits>
class var<narrow_float<ExponentBits>>
    : public detail::extremes::comparable {  // NOLINT(bugprone-exception-escape): as any var.
 public:
  using value_type = narrow_float<ExponentBits>;

  /// Zero, or the nearest to a number.
  var() = default;
  template <detail::value U>
  var(const U& number) : bits(rounded(number)) {}
  /// Internal.
  explicit var(detail::operand handle) : bits(handle) {}

  /// Internal. Records the conversion to float.
  [[nodiscard]] detail::operand handle() const { return detail::record_widening(ExponentBits, bits.handle()); }

  u16 bits;  ///< As in the plain type.

 private:
  template <class U>
  static u16 rounded(const U& number) {
    if constexpr (detail::traced<U>) {
      return u16(detail::record_narrowing(ExponentBits, number.handle()));
    } else {
      return value_type(number).bits;
    }
  }
};

/// The traced counterparts of half and bfloat16.
using f16 = var<half>;
using bf16 = var<bfloat16>;

}  // namespace yoke
