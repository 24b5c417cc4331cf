#pragma once

// Choices between values. A side that an item does not choose has no effect on it: its loads, branches and loops do not
// happen. A side that stores, updates atomically, assigns to an outer variable or jumps must be a lambda, and is
// otherwise refused with usage_error.

#include <yoke/control.hpp>
#include <yoke/detail/compound.hpp>

namespace yoke {
namespace detail {

/// A lambda that returns a traced or plain number.
template <class F>
concept lazy_value = std::invocable<F&> && value<std::invoke_result_t<F&>>;

/// Compounds, plain or traced, of one type.
template <class A, class B>
concept same_compounds = compound<A> && compound<B> && std::is_same_v<traced_t<A>, traced_t<B>>;

template <class A, class B>
concept lazy_sides =
    (lazy_value<A> && lazy_value<B>) || same_compounds<std::invoke_result_t<A&>, std::invoke_result_t<B&>>;

/// A variable of zeros, of the type of `c ? a : b`.
template <class A, class B>
auto variable_for() {
  if constexpr (same_compounds<A, B>) {
    return traced_from<A>(std::array<operand, leaf_count<A>>{});
  } else {
    return var<common<A, B>>();
  }
}

/// The second operand of select, if the third is a compound whose counterpart is Traced.
template <class Traced>
struct compound_choice {
  template <same_compounds<Traced> A>
  compound_choice(const A& a) : leaves(leaves_of(a)), length(trace_length()) {}

  std::array<operand, leaf_count<Traced>> leaves;
  std::uint32_t length;
};

/// The same if the third is a half or a bfloat16, and the second another kind of float.
template <class Traced>
struct wider_choice : first_choice<float> {
  template <detail::value A>
    requires(std::is_same_v<value_t<A>, float> && !same_compounds<A, Traced>)
  wider_choice(const A& a) : first_choice<float>(a) {}
};

template <class A, class B>
auto choose(const choice_condition& condition, const first_choice<A>& a, const B& b, const choice_end& end) {
  return var<common<A, B>>(record_select(scalar_of<common<A, B>>(), condition, a, operand_of(b), end));
}

/// `result = side()`, as the body of a branch.
template <class Result, class Side>
void take_side(Result& result, Side& side, const char* construct, site where) {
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
template <detail::value Condition, class A, class B>
  requires detail::lazy_sides<A, B>
auto select(const Condition& condition, A&& a, B&& b, detail::site where = detail::site::here()) {
  auto result = detail::variable_for<std::invoke_result_t<A&>, std::invoke_result_t<B&>>();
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

/// `condition ? a : b`, for numbers.
// A parameter that converts its argument cannot also deduce its type, so there is an overload for each type of `a`.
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
template <detail::narrow B>
auto select(const detail::choice_condition& condition, const detail::wider_choice<detail::traced_t<B>>& a, const B& b,
            const detail::choice_end& end = detail::choice_end::here()) {
  return detail::choose(condition, a, b, end);
}
template <detail::value B>
  requires(!detail::narrow<B>)
auto select(const detail::choice_condition& condition, const detail::first_choice<float>& a, const B& b,
            const detail::choice_end& end = detail::choice_end::here()) {
  return detail::choose(condition, a, b, end);
}
template <detail::value B>
auto select(const detail::choice_condition& condition, const detail::first_choice<double>& a, const B& b,
            const detail::choice_end& end = detail::choice_end::here()) {
  return detail::choose(condition, a, b, end);
}

/// The same for two structs, vecs or other compounds of one type.
template <detail::compound B>
auto select(const detail::choice_condition& condition, const detail::compound_choice<detail::traced_t<B>>& a,
            const B& b, const detail::choice_end& end = detail::choice_end::here()) {
  auto leaves = a.leaves;
  detail::record_selects(condition, leaves, a.length, detail::leaves_of(b), end);
  return detail::traced_from<B>(leaves);
}

}  // namespace yoke
