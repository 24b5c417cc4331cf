#pragma once

// Choices between values. A side that an item does not choose has no effect on it: its loads, branches and loops do not
// happen. A side that stores, updates atomically, assigns to an outer variable or jumps must be a lambda, and is
// otherwise refused with usage_error.

#include <yoke/control.hpp>

namespace yoke {
namespace detail {

/// A lambda that returns a traced or plain number.
template <class F>
concept lazy_value = std::invocable<F&> && value<std::invoke_result_t<F&>>;

template <class A, class B>
auto choose(const choice_condition& condition, const first_choice<A>& a, const B& b, const choice_end& end) {
  return var<common<A, B>>(record_select(scalar_of<common<A, B>>(), condition, a, operand_of(b), end));
}

/// `result = side()`, as the body of a branch.
template <class T, class Side>
void take_side(var<T>& result, Side& side, const char* construct, site where) {
  auto call = [&] { result = side(); };
  record_block(body_of(call, side), construct, where);
}

template <class Right>
boolean lazy_logic(const left_side& a, bool goes_on_if, Right& b, const char* construct) {
  boolean result(record_variable(scalar::boolean, a.value));
  if_(result == goes_on_if, [&] { take_side(result, b, construct, a.where); }, a.where);
  return result;
}

}  // namespace detail

/// `condition ? a() : b()`.
template <detail::value Condition, detail::lazy_value A, detail::lazy_value B>
auto select(const Condition& condition, A&& a, B&& b, detail::site where = detail::site::here()) {
  var<detail::common<std::invoke_result_t<A&>, std::invoke_result_t<B&>>> result;
  if_(
      condition, [&] { detail::take_side(result, a, "select", where); }, where)
      .else_([&] { detail::take_side(result, b, "select", where); }, where);
  return result;
}

/// `a && b()` and `a || b()`.
template <detail::lazy_value B>
boolean operator&&(const detail::left_side& a, B&& b) {
  return detail::lazy_logic(a, true, b, "&&");
}
template <detail::lazy_value B>
boolean operator||(const detail::left_side& a, B&& b) {
  return detail::lazy_logic(a, false, b, "||");
}

/// `condition ? a : b`. A parameter that converts its argument cannot also deduce its type, so there is an overload for
/// each type of `a`.
template <detail::value B>
auto select(const detail::choice_condition& condition, const detail::first_choice<bool>& a, const B& b,
            const detail::choice_end& end = detail::choice_end::here()) {
  return detail::choose(condition, a, b, end);
}
template <detail::value B>
auto select(const detail::choice_condition& condition, const detail::first_choice<std::int8_t>& a, const B& b,
            const detail::choice_end& end = detail::choice_end::here()) {
  return detail::choose(condition, a, b, end);
}
template <detail::value B>
auto select(const detail::choice_condition& condition, const detail::first_choice<std::uint8_t>& a, const B& b,
            const detail::choice_end& end = detail::choice_end::here()) {
  return detail::choose(condition, a, b, end);
}
template <detail::value B>
auto select(const detail::choice_condition& condition, const detail::first_choice<std::int16_t>& a, const B& b,
            const detail::choice_end& end = detail::choice_end::here()) {
  return detail::choose(condition, a, b, end);
}
template <detail::value B>
auto select(const detail::choice_condition& condition, const detail::first_choice<std::uint16_t>& a, const B& b,
            const detail::choice_end& end = detail::choice_end::here()) {
  return detail::choose(condition, a, b, end);
}
template <detail::value B>
auto select(const detail::choice_condition& condition, const detail::first_choice<std::int32_t>& a, const B& b,
            const detail::choice_end& end = detail::choice_end::here()) {
  return detail::choose(condition, a, b, end);
}
template <detail::value B>
auto select(const detail::choice_condition& condition, const detail::first_choice<std::uint32_t>& a, const B& b,
            const detail::choice_end& end = detail::choice_end::here()) {
  return detail::choose(condition, a, b, end);
}
template <detail::value B>
auto select(const detail::choice_condition& condition, const detail::first_choice<std::int64_t>& a, const B& b,
            const detail::choice_end& end = detail::choice_end::here()) {
  return detail::choose(condition, a, b, end);
}
template <detail::value B>
auto select(const detail::choice_condition& condition, const detail::first_choice<std::uint64_t>& a, const B& b,
            const detail::choice_end& end = detail::choice_end::here()) {
  return detail::choose(condition, a, b, end);
}
template <detail::value B>
auto select(const detail::choice_condition& condition, const detail::first_choice<float>& a, const B& b,
            const detail::choice_end& end = detail::choice_end::here()) {
  return detail::choose(condition, a, b, end);
}
template <detail::value B>
auto select(const detail::choice_condition& condition, const detail::first_choice<double>& a, const B& b,
            const detail::choice_end& end = detail::choice_end::here()) {
  return detail::choose(condition, a, b, end);
}

}  // namespace yoke
