#pragma once

// Control flow that depends on traced values. Each body is a lambda, called once while the kernel is traced.

#include <utility>
#include <yoke/operators.hpp>

namespace yoke {
namespace detail {

/// A condition is a value, or a lambda that returns one.
template <class Condition>
operand evaluate_condition(Condition& condition) {
  if constexpr (value<Condition>) {
    return operand_of(condition);
  } else {
    return operand_of(condition());
  }
}

}  // namespace detail

/// An `if_` that `else_if_` and `else_` can continue.
class branch {
 public:
  template <class Condition, std::invocable Body>
  branch(Condition& condition, Body& body) {
    add(condition, body);
  }

  /// Runs `body` for the items that took no earlier branch and meet `condition`, which only they evaluate.
  template <class Condition, std::invocable Body>
  branch else_if_(Condition&& condition, Body&& body, detail::site where = detail::site::here()) && {
    detail::reopen_chain(chain_, detail::value<Condition>, where);
    add(condition, body);
    return *this;
  }

  /// As above, on a named branch. Nothing may be traced in between, so the condition is a lambda.
  template <std::invocable Condition, std::invocable Body>
  branch& else_if_(Condition&& condition, Body&& body, detail::site where = detail::site::here()) & {
    detail::reopen_chain(chain_, false, where);
    add(condition, body);
    return *this;
  }

  /// Runs `body` for the items that took no earlier branch.
  template <std::invocable Body>
  void else_(Body&& body, detail::site where = detail::site::here()) {
    detail::reopen_chain(chain_, false, where);
    body();
    detail::close_chain(chain_);
    chain_.depth = 0;
  }

 private:
  template <class Condition, class Body>
  void add(Condition& condition, Body& body) {
    detail::record_condition(detail::op::if_begin, detail::evaluate_condition(condition));
    body();
    ++chain_.depth;
    detail::close_chain(chain_);
  }

  detail::branch_chain chain_;
};

/// Runs `body` for the items that meet `condition`. For the others, none of its accesses happens.
template <class Condition, std::invocable Body>
branch if_(Condition&& condition, Body&& body) {
  return branch(condition, body);
}

/// Repeats `body` while `condition()` holds.
template <class Condition, std::invocable Body>
void while_(Condition&& condition, Body&& body) {
  static_assert(std::invocable<Condition>,
                "yoke::while_ evaluates its condition on every pass, so it takes a lambda: [&] { return k < n; }");
  detail::record_marker(detail::op::loop_begin);
  detail::record_condition(detail::op::loop_test, detail::operand_of(condition()));
  body();
  detail::record_marker(detail::op::loop_next);
  detail::record_marker(detail::op::loop_end);
}

namespace detail {

template <class Counter, class Condition, class Step, class Body>
void counted_loop(Counter& counter, const Condition& condition, const Step& step, Body& body) {
  record_marker(op::loop_begin);
  record_condition(op::loop_test, operand_of(condition()));
  Counter copy = counter;
  body(copy);
  record_marker(op::loop_next);
  counter += step;
  record_marker(op::loop_end);
}

}  // namespace detail

/// Calls `body(k)` for k = first, first + 1, ... below `last`. The bounds are read once, and k has the type of
/// `first + last`.
template <detail::integer First, detail::integer Last, class Body>
void for_(const First& first, const Last& last, Body&& body) {
  var<detail::arithmetic<First, Last>> counter = first;
  const decltype(counter) end = last;
  const auto more = [&] { return counter < end; };
  detail::counted_loop(counter, more, 1, body);
}

/// As above in steps of `step`. A negative step counts down while k is above `last`; a step of 0 makes no pass.
template <detail::integer First, detail::integer Last, detail::integer Step, class Body>
void for_(const First& first, const Last& last, const Step& step, Body&& body) {
  var<detail::arithmetic<First, Last>> counter = first;
  const decltype(counter) end = last;
  const decltype(counter) stride = step;
  const boolean up = cast<Step>(step) > 0;
  const boolean down = cast<Step>(step) < 0;
  const auto more = [&] { return (up && counter < end) || (down && counter > end); };
  detail::counted_loop(counter, more, stride, body);
}

/// Leaves the innermost `while_` or `for_`.
inline void break_(detail::site where = detail::site::here()) { detail::record_marker(detail::op::break_loop, where); }

/// Goes on to the next pass of the innermost `while_` or `for_`.
inline void continue_(detail::site where = detail::site::here()) {
  detail::record_marker(detail::op::continue_loop, where);
}

/// Ends this item.
inline void return_() { detail::record_marker(detail::op::finish); }

/// `condition ? a : b`. A load that only one side uses happens only when that side is chosen.
template <detail::value Condition, detail::value A, detail::value B>
auto select(const Condition& condition, const A& a, const B& b) {
  return detail::apply<detail::common<A, B>>(detail::op::select, condition, a, b);
}

}  // namespace yoke
