#pragma once

// Facts about scalar types and operations.

#include <cstdint>
#include <string_view>
#include <yoke/detail/op.hpp>
#include <yoke/detail/scalar.hpp>

namespace yoke::ir {

using detail::op;
using detail::scalar;

/// Holds any 64-bit value of either signedness, and sums and products of a few.
__extension__ using wide = __int128;

constexpr bool is_float(scalar type) { return type >= scalar::f32; }
constexpr bool is_integer(scalar type) { return type != scalar::boolean && !is_float(type); }
constexpr bool is_signed(scalar type) { return is_integer(type) && static_cast<int>(type) % 2 == 1; }

constexpr unsigned size_of(scalar type) {
  if (is_float(type)) return type == scalar::f32 ? 4 : 8;
  return type == scalar::boolean ? 1 : 1U << ((static_cast<unsigned>(type) - 1) / 2);
}
constexpr unsigned bits_of(scalar type) { return type == scalar::boolean ? 1 : 8 * size_of(type); }

/// The unsigned integer type of the same size.
constexpr scalar unsigned_of(scalar type) { return static_cast<scalar>(2 * std::countr_zero(size_of(type)) + 2); }

/// The limits of an integer or boolean type.
constexpr wide lowest_of(scalar type) { return is_signed(type) ? -(wide{1} << (bits_of(type) - 1)) : 0; }
constexpr wide highest_of(scalar type) { return lowest_of(type) + (wide{1} << bits_of(type)) - 1; }

/// Reduces `bits` to the type's width and extends it again, which is how every value is held.
constexpr std::uint64_t wrap(scalar type, std::uint64_t bits) {
  const unsigned spare = 64 - bits_of(type);
  const std::uint64_t top = bits << spare;
  return is_signed(type) ? static_cast<std::uint64_t>(static_cast<std::int64_t>(top) >> spare) : top >> spare;
}

/// The number that an integer's bits stand for.
constexpr wide number_of(scalar type, std::uint64_t bits) {
  return is_signed(type) ? wide{static_cast<std::int64_t>(bits)} : wide{bits};
}

/// A pure operation has no effect and cannot fail, so it may be moved, shared or dropped.
constexpr bool is_pure(op code) { return code <= op::fma; }
constexpr bool is_comparison(op code) { return code >= op::equal && code <= op::less_equal; }
/// A function of the maths library, which expand_maths replaces.
constexpr bool is_library_call(op code) { return code >= op::exp && code <= op::atan2; }
constexpr bool is_atomic(op code) { return code >= op::atomic_add && code <= op::atomic_compare_exchange; }
/// The pure operation by which an atomic changes its element. The two exchanges have none.
constexpr op effect_of(op atomic) {
  switch (atomic) {
    case op::atomic_add: return op::add;
    case op::atomic_min: return op::min;
    case op::atomic_max: return op::max;
    case op::atomic_and: return op::bit_and;
    case op::atomic_or: return op::bit_or;
    case op::atomic_xor: return op::bit_xor;
    default: return op::nothing;
  }
}
constexpr bool is_write(op code) { return code == op::store || is_atomic(code); }
constexpr bool is_access(op code) { return code == op::load || is_write(code); }
constexpr bool is_control(op code) { return code >= op::if_begin && code <= op::finish; }
constexpr bool is_jump(op code) { return code >= op::break_loop && code <= op::finish; }
constexpr bool has_result(op code) { return code <= op::get || is_atomic(code); }

/// The value that an atomic's effect combines with any other to give that other, bit for bit.
std::uint64_t identity_of(op code, scalar type);

std::string_view name_of(op code);
/// As the kernel language spells it: "f32".
std::string_view name_of(scalar type);

}  // namespace yoke::ir
