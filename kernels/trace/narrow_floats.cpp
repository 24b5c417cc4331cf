// The conversions of half and bfloat16 in the kernel language.

#include <yoke/half.hpp>
#include <yoke/operators.hpp>

namespace yoke::detail {
namespace {

/// As plain_numbers.
struct traced_numbers {
  template <class T>
  using number = var<T>;

  template <class To, class From>
  static var<To> convert(const From& value) {
    return cast<To>(value);
  }
  template <class To, class From>
  static var<To> reinterpret(const From& value) {
    return yoke::bit_cast<To>(value);
  }
  template <class T>
  static var<T> pick(const boolean& condition, const var<T>& a, const var<T>& b) {
    return detail::apply<T>(op::select, condition, a, b);
  }
};

template <unsigned ExponentBits, class T>
operand narrowed_as(operand number) {
  const var<T> copy(record_variable(scalar_of<T>(), number));
  if constexpr (std::is_floating_point_v<T>) {
    return narrowed_real<ExponentBits, T, traced_numbers>(copy).handle();
  } else {
    return narrowed_integer<ExponentBits, T, traced_numbers>(copy).handle();
  }
}

template <unsigned ExponentBits>
operand narrowed_operand(operand number) {
  switch (number.type) {
    case scalar::f64: return narrowed_as<ExponentBits, double>(number);
    case scalar::i64: return narrowed_as<ExponentBits, std::int64_t>(number);
    case scalar::u64: return narrowed_as<ExponentBits, std::uint64_t>(number);
    case scalar::i32: return narrowed_as<ExponentBits, std::int32_t>(number);
    case scalar::u32: return narrowed_as<ExponentBits, std::uint32_t>(number);
    default: return narrowed_as<ExponentBits, float>(number);  // A float holds any smaller integer.
  }
}

}  // namespace

operand record_narrowing(unsigned exponent_bits, operand number) {
  return exponent_bits == 5 ? narrowed_operand<5>(number) : narrowed_operand<8>(number);
}

operand record_widening(unsigned exponent_bits, operand bits) {
  const u32 word(record_variable(scalar::u32, bits));
  return (exponent_bits == 5 ? widened<5, traced_numbers>(word) : widened<8, traced_numbers>(word)).handle();
}

}  // namespace yoke::detail
