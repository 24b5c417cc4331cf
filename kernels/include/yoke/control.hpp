#pragma once

// Control flow that depends on traced values. Each body is a lambda that returns nothing. It is called while the kernel
// is traced, whatever its condition, so one that changes a plain variable outside itself is refused with usage_error.

#include <utility>
#include <yoke/operators.hpp>

namespace yoke {
namespace detail {

template <class Body, class... Arguments>
concept statement = std::invocable<Body&, Arguments...> && std::is_void_v<std::invoke_result_t<Body&, Arguments...>>;

/// The result of the deleted overloads below, so that the compiler's message shows it.
struct a_body_cannot_return_a_value_so_assign_to_a_traced_variable;

template <class Body, class... Arguments>
void trace_block(const char* construct, site where, Body& body, Arguments&... arguments) {
  auto call = [&] { body(arguments...); };
  record_block(body_of(call, body), construct, where);
}

/// Records the test of a condition, which is a value or a lambda that returns one.
template <class Condition>
void test(op code, Condition& condition) {
  if constexpr (value<Condition>) {
    record_condition(code, operand_of(condition));
  } else {
    record_condition(code, operand_of(condition()));
  }
}

/// The same for a condition that not every item evaluates exactly once.
template <class Condition>
void test_as_block(op code, Condition& condition, const char* construct, site where) {
  auto call = [&] { test(code, condition); };
  record_block(body_of(call, condition), construct, where);
}

template <class First, class Last>
using counter = var<arithmetic<First, Last>>;

}  // namespace detail

/// An `if_` that `else_if_` and `else_` can continue.
class branch {
 public:
  /// Internal.
  template <class Condition, detail::statement Body>
  branch(Condition& condition, Body& body, detail::site where) {
    detail::test(detail::op::if_begin, condition);
    add("if_", body, where);
  }

  /// Runs `body` for the items that took no earlier branch and meet `condition`, which only they evaluate.
  template <class Condition, detail::statement Body>
  branch else_if_(Condition&& condition, Body&& body, detail::site where = detail::site::here()) && {
    go_on(condition, body, where);
    return *this;
  }

  /// As above, on a named branch. Nothing may be traced in between, so the condition is a lambda.
  template <std::invocable Condition, detail::statement Body>
  branch& else_if_(Condition&& condition, Body&& body, detail::site where = detail::site::here()) & {
    go_on(condition, body, where);
    return *this;
  }

  /// Runs `body` for the items that took no earlier branch.
  template <detail::statement Body>
  void else_(Body&& body, detail::site where = detail::site::here()) {
    detail::reopen_chain(chain_, false, where);
    detail::trace_block("else_", where, body);
    detail::close_chain(chain_);
    chain_.depth = 0;
  }

 private:
  template <class Condition, class Body>
  void go_on(Condition& condition, Body& body, detail::site where) {
    detail::reopen_chain(chain_, detail::value<Condition>, where);
    detail::test_as_block(detail::op::if_begin, condition, "else_if_", where);
    add("else_if_", body, where);
  }

  template <class Body>
  void add(const char* construct, Body& body, detail::site where) {
    detail::trace_block(construct, where, body);
    ++chain_.depth;
    detail::close_chain(chain_);
  }

  detail::branch_chain chain_;
};

/// Runs `body` for the items that meet `condition`. For the others, none of its accesses happens.
template <class Condition, detail::statement Body>
branch if_(Condition&& condition, Body&& body, detail::site where = detail::site::here()) {
  return branch(condition, body, where);
}
template <class Condition, std::invocable Body>
  requires(!detail::statement<Body>)
detail::a_body_cannot_return_a_value_so_assign_to_a_traced_variable& if_(Condition&& condition, Body&& body) = delete;

/// Repeats `body` while `condition()` holds.
template <class Condition, detail::statement Body>
void while_(Condition&& condition, Body&& body, detail::site where = detail::site::here()) {
  static_assert(std::invocable<Condition>,
                "yoke::while_ evaluates its condition on every pass, so it takes a lambda: [&] { return k < n; }");
  detail::record_marker(detail::op::loop_begin);
  detail::test_as_block(detail::op::loop_test, condition, "while_", where);
  detail::trace_block("while_", where, body);
  detail::record_marker(detail::op::loop_next);
  detail::record_marker(detail::op::loop_end);
}
template <class Condition, std::invocable Body>
  requires(!detail::statement<Body>)
detail::a_body_cannot_return_a_value_so_assign_to_a_traced_variable& while_(Condition&& condition,
                                                                            Body&& body) = delete;

/// Calls `body(k)` for k = first, first + step, ... while k is below `last`, or above it if the step is negative. A
/// step of 0 makes no pass. The three are read once and compared as numbers, whatever their types, so k never wraps
/// round its bound. It has the type of `first + last`.
template <detail::integer First, detail::integer Last, detail::integer Step,
          detail::statement<detail::counter<First, Last>&> Body>
void for_(const First& first, const Last& last, const Step& step, Body&& body,
          detail::site where = detail::site::here()) {
  detail::counted_loop loop =
      detail::begin_counted_loop(detail::scalar_of<detail::arithmetic<First, Last>>(), detail::operand_of(first),
                                 detail::operand_of(last), detail::operand_of(step));
  detail::counter<First, Last> k(loop.value);
  detail::trace_block("for_", where, body, k);
  detail::end_counted_loop(loop);
}

/// As above, in steps of 1.
template <detail::integer First, detail::integer Last, detail::statement<detail::counter<First, Last>&> Body>
void for_(const First& first, const Last& last, Body&& body, detail::site where = detail::site::here()) {
  for_(first, last, 1, body, where);
}

/// Leaves the innermost `while_` or `for_`.
inline void break_(detail::site where = detail::site::here()) { detail::record_marker(detail::op::break_loop, where); }

/// Goes on to the next pass of the innermost `while_` or `for_`.
inline void continue_(detail::site where = detail::site::here()) {
  detail::record_marker(detail::op::continue_loop, where);
}

/// Ends this item.
inline void return_(detail::site where = detail::site::here()) { detail::record_marker(detail::op::finish, where); }

/// Calls `body`, and vouches that its changes to plain variables are meant to happen while the kernel is traced, and
/// not for each item: those to the state of a program that generates the kernel, say.
template <detail::statement Body>
void while_tracing(Body&& body) {
  auto call = [&] { body(); };
  detail::record_plain_code(detail::body_of(call, body));
}

}  // namespace yoke
