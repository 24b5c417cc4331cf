#include "ir/evaluate.hpp"

#include <bit>
#include <cmath>
#include <stdexcept>
#include <string>

namespace yoke::ir {
namespace {

using detail::to_bits;
using bits = std::uint64_t;

template <class T>
T float_from(bits value) {
  if constexpr (sizeof(T) == sizeof(float)) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(value));
  } else {
    return std::bit_cast<double>(value);
  }
}

[[noreturn]] void unexpected(op code) { throw std::logic_error("cannot evaluate " + std::string(name_of(code))); }

template <class T>
bits convert_float(scalar to, T x) {
  if (to == scalar::f32) return to_bits(static_cast<float>(x));
  if (to == scalar::f64) return to_bits(static_cast<double>(x));
  if (to == scalar::boolean) return to_bits(x != 0);
  if (std::isnan(x)) return 0;
  if (x <= static_cast<T>(lowest_of(to))) return static_cast<bits>(lowest_of(to));
  if (x >= static_cast<T>(highest_of(to) + 1)) return static_cast<bits>(highest_of(to));
  return is_signed(to) ? to_bits(static_cast<std::int64_t>(x)) : static_cast<bits>(x);
}

template <class T>
bits convert_integer(scalar to, T x) {
  if (to == scalar::f32) return to_bits(static_cast<float>(x));
  if (to == scalar::f64) return to_bits(static_cast<double>(x));
  return to == scalar::boolean ? to_bits(x != 0) : static_cast<bits>(x);
}

template <class T>
bits on_ordered(op code, T a, T b) {
  switch (code) {
    case op::min: return to_bits(b < a ? b : a);
    case op::max: return to_bits(a < b ? b : a);
    case op::equal: return to_bits(a == b);
    case op::not_equal: return to_bits(a != b);
    case op::less: return to_bits(a < b);
    case op::less_equal: return to_bits(a <= b);
    default: unexpected(code);
  }
}

template <class T>
bits on_floats(op code, scalar type, bits first, bits second, bits third) {
  const T a = float_from<T>(first);
  const T b = float_from<T>(second);
  switch (code) {
    case op::cast: return convert_float(type, a);
    case op::negate: return to_bits(-a);
    case op::abs: return to_bits(std::fabs(a));
    case op::floor: return to_bits(std::floor(a));
    case op::ceil: return to_bits(std::ceil(a));
    case op::trunc: return to_bits(std::trunc(a));
    case op::round: return to_bits(std::round(a));
    case op::sqrt: return to_bits(std::sqrt(a));
    case op::add: return to_bits(a + b);
    case op::subtract: return to_bits(a - b);
    case op::multiply: return to_bits(a * b);
    case op::divide: return to_bits(a / b);
    case op::copysign: return to_bits(std::copysign(a, b));
    case op::fma: return to_bits(std::fma(a, b, float_from<T>(third)));
    default: return on_ordered(code, a, b);
  }
}

template <class T>
bits high_product(T x, T y, unsigned width) {
  // The product of two u64 needs the sign bit of a `wide` too.
  return static_cast<bits>(static_cast<__uint128_t>(x) * static_cast<__uint128_t>(y) >> width);
}

/// T is the 64-bit type with the operands' signedness. The caller wraps the result.
template <class T>
bits on_integers(op code, scalar type, bits a, bits b) {
  const auto x = static_cast<T>(a);
  const auto y = static_cast<T>(b);
  const bool by_minus_one = std::is_signed_v<T> && b == ~bits{0};
  const auto count = static_cast<unsigned>(b & (bits_of(type) - 1));
  switch (code) {
    case op::cast: return convert_integer(type, x);
    case op::negate: return -a;
    case op::bit_not:
    case op::logical_not: return ~a;
    case op::abs: return x > 0 ? a : -a;
    case op::popcount: return static_cast<bits>(std::popcount(wrap(unsigned_of(type), a)));
    case op::countl_zero: return bits_of(type) - static_cast<bits>(std::bit_width(wrap(unsigned_of(type), a)));
    case op::countr_zero: return a == 0 ? bits_of(type) : static_cast<bits>(std::countr_zero(a));
    case op::add: return a + b;
    case op::subtract: return a - b;
    case op::multiply: return a * b;
    case op::mul_hi: return high_product(x, y, bits_of(type));
    case op::divide:
      if (b == 0) return 0;
      return by_minus_one ? -a : to_bits(x / y);
    case op::remainder:
      if (b == 0) return a;
      return by_minus_one ? 0 : to_bits(x % y);
    case op::bit_and:
    case op::logical_and: return a & b;
    case op::bit_or:
    case op::logical_or: return a | b;
    case op::bit_xor: return a ^ b;
    case op::shift_left: return a << count;
    case op::shift_right: return to_bits(x >> count);
    case op::rotate_left: return count == 0 ? a : a << count | wrap(unsigned_of(type), a) >> (bits_of(type) - count);
    default: return on_ordered(code, x, y);
  }
}

}  // namespace

bits evaluate(op code, scalar type, scalar from, bits a, bits b, bits c) {
  if (code == op::column || code == op::expecting) return a;
  if (code == op::select) return a != 0 ? b : c;
  if (code == op::bit_cast) return wrap(type, a);
  if (from == scalar::f32) return on_floats<float>(code, type, a, b, c);
  if (from == scalar::f64) return on_floats<double>(code, type, a, b, c);
  return wrap(type,
              is_signed(from) ? on_integers<std::int64_t>(code, type, a, b) : on_integers<bits>(code, type, a, b));
}

}  // namespace yoke::ir
