#pragma once

// C++'s operators on traced values, with C++'s promotions and conversions. Either operand may be a plain number.

#include <yoke/detail/operands.hpp>
#include <yoke/var.hpp>

namespace yoke {
namespace detail {

/// The type of an operand after integral promotion.
template <class A>
using promoted = canonical<decltype(+value_t<A>{})>;
/// The type that the usual arithmetic conversions bring the operands to.
template <class... Operands>
using arithmetic = canonical<decltype((promoted<Operands>{} + ...))>;
/// The type of `c ? a : b`.
template <class... Operands>
using common = canonical<std::common_type_t<value_t<Operands>...>>;

template <class A, class B>
concept operands = value<A> && value<B> && (traced<A> || traced<B>);
template <class A, class B>
concept integer_operands = operands<A, B> && integer<A> && integer<B>;

}  // namespace detail

/// Arithmetic and bitwise operators. Integer results wrap. x / 0 is 0, and x % 0 is x.
template <class A, class B>
  requires detail::operands<A, B>
auto operator+(const A& a, const B& b) {
  return detail::apply<detail::arithmetic<A, B>>(detail::op::add, a, b);
}
template <class A, class B>
  requires detail::operands<A, B>
auto operator-(const A& a, const B& b) {
  return detail::apply<detail::arithmetic<A, B>>(detail::op::subtract, a, b);
}
template <class A, class B>
  requires detail::operands<A, B>
auto operator*(const A& a, const B& b) {
  return detail::apply<detail::arithmetic<A, B>>(detail::op::multiply, a, b);
}
template <class A, class B>
  requires detail::operands<A, B>
auto operator/(const A& a, const B& b) {
  return detail::apply<detail::arithmetic<A, B>>(detail::op::divide, a, b);
}
template <class A, class B>
  requires detail::integer_operands<A, B>
auto operator%(const A& a, const B& b) {
  return detail::apply<detail::arithmetic<A, B>>(detail::op::remainder, a, b);
}
template <class A, class B>
  requires detail::integer_operands<A, B>
auto operator&(const A& a, const B& b) {
  return detail::apply<detail::arithmetic<A, B>>(detail::op::bit_and, a, b);
}
template <class A, class B>
  requires detail::integer_operands<A, B>
auto operator|(const A& a, const B& b) {
  return detail::apply<detail::arithmetic<A, B>>(detail::op::bit_or, a, b);
}
template <class A, class B>
  requires detail::integer_operands<A, B>
auto operator^(const A& a, const B& b) {
  return detail::apply<detail::arithmetic<A, B>>(detail::op::bit_xor, a, b);
}

/// A shift count is taken modulo the width of the promoted left operand.
template <class A, class B>
  requires detail::integer_operands<A, B>
auto operator<<(const A& a, const B& b) {
  return detail::apply<detail::promoted<A>>(detail::op::shift_left, a, b);
}
template <class A, class B>
  requires detail::integer_operands<A, B>
auto operator>>(const A& a, const B& b) {
  return detail::apply<detail::promoted<A>>(detail::op::shift_right, a, b);
}

/// Comparisons give a yoke::boolean.
template <class A, class B>
  requires detail::operands<A, B>
auto operator==(const A& a, const B& b) {
  return detail::apply<bool, detail::arithmetic<A, B>>(detail::op::equal, a, b);
}
template <class A, class B>
  requires detail::operands<A, B>
auto operator!=(const A& a, const B& b) {
  return detail::apply<bool, detail::arithmetic<A, B>>(detail::op::not_equal, a, b);
}
template <class A, class B>
  requires detail::operands<A, B>
auto operator<(const A& a, const B& b) {
  return detail::apply<bool, detail::arithmetic<A, B>>(detail::op::less, a, b);
}
template <class A, class B>
  requires detail::operands<A, B>
auto operator<=(const A& a, const B& b) {
  return detail::apply<bool, detail::arithmetic<A, B>>(detail::op::less_equal, a, b);
}
template <class A, class B>
  requires detail::operands<A, B>
auto operator>(const A& a, const B& b) {
  return detail::apply<bool, detail::arithmetic<A, B>>(detail::op::less, b, a);
}
template <class A, class B>
  requires detail::operands<A, B>
auto operator>=(const A& a, const B& b) {
  return detail::apply<bool, detail::arithmetic<A, B>>(detail::op::less_equal, b, a);
}

/// The right side runs only for the items whose left side does not decide. One that stores, updates atomically, assigns
/// or jumps is refused: write it as a lambda.
template <detail::traced B>
boolean operator&&(const detail::left_side& a, const B& b) {
  return boolean(detail::record_logic(detail::op::logical_and, a, b.handle()));
}
template <detail::traced B>
boolean operator||(const detail::left_side& a, const B& b) {
  return boolean(detail::record_logic(detail::op::logical_or, a, b.handle()));
}
template <class A, class B>
  requires(detail::operands<A, B> && !(detail::traced<A> && detail::traced<B>))
boolean operator&&(const A& a, const B& b) {
  return boolean(detail::record_mixed_logic(detail::op::logical_and, detail::operand_of(a), detail::operand_of(b)));
}
template <class A, class B>
  requires(detail::operands<A, B> && !(detail::traced<A> && detail::traced<B>))
boolean operator||(const A& a, const B& b) {
  return boolean(detail::record_mixed_logic(detail::op::logical_or, detail::operand_of(a), detail::operand_of(b)));
}

/// Unary operators.
template <detail::value T>
boolean operator!(const var<T>& a) {
  return detail::apply<bool>(detail::op::logical_not, a);
}
template <detail::value T>
auto operator+(const var<T>& a) {
  return cast<detail::promoted<T>>(a);
}
template <detail::value T>
auto operator-(const var<T>& a) {
  return detail::apply<detail::promoted<T>>(detail::op::negate, a);
}
template <std::integral T>
auto operator~(const var<T>& a) {
  return detail::apply<detail::promoted<T>>(detail::op::bit_not, a);
}

/// `a += b` is `a = a + b`, and so on.
template <detail::value T, detail::value B>
var<T>& operator+=(var<T>& a, const B& b) {
  return a = a + b;
}
template <detail::value T, detail::value B>
var<T>& operator-=(var<T>& a, const B& b) {
  return a = a - b;
}
template <detail::value T, detail::value B>
var<T>& operator*=(var<T>& a, const B& b) {
  return a = a * b;
}
template <detail::value T, detail::value B>
var<T>& operator/=(var<T>& a, const B& b) {
  return a = a / b;
}
template <std::integral T, detail::integer B>
var<T>& operator%=(var<T>& a, const B& b) {
  return a = a % b;
}
template <std::integral T, detail::integer B>
var<T>& operator&=(var<T>& a, const B& b) {
  return a = a & b;
}
template <std::integral T, detail::integer B>
var<T>& operator|=(var<T>& a, const B& b) {
  return a = a | b;
}
template <std::integral T, detail::integer B>
var<T>& operator^=(var<T>& a, const B& b) {
  return a = a ^ b;
}
template <std::integral T, detail::integer B>
var<T>& operator<<=(var<T>& a, const B& b) {
  return a = a << b;
}
template <std::integral T, detail::integer B>
var<T>& operator>>=(var<T>& a, const B& b) {
  return a = a >> b;
}

/// Increment and decrement, before and after.
template <detail::value T>
var<T>& operator++(var<T>& a) {
  return a += 1;
}
template <detail::value T>
var<T> operator++(var<T>& a, int) {
  var<T> before = a;
  a = before + 1;
  return before;
}
template <detail::value T>
var<T>& operator--(var<T>& a) {
  return a -= 1;
}
template <detail::value T>
var<T> operator--(var<T>& a, int) {
  var<T> before = a;
  a = before - 1;
  return before;
}

}  // namespace yoke
