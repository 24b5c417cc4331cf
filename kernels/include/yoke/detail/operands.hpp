#pragma once

// C++ evaluates every operand of an overloaded && or || and of select before it calls them. To learn what each operand
// did, their parameters have types that note the trace's length as they are made: whatever was traced between two such
// notes was traced by the operands between them, and not on an earlier line.

#include <yoke/var.hpp>

namespace yoke::detail {

/// The number of nodes that this thread's trace has, or 0 outside a kernel.
std::uint32_t trace_length();

/// An operand, and the trace's length once it was evaluated.
struct noted_operand {
  operand value;
  std::uint32_t length;
};

/// The left operand of && or ||, which the language evaluates before the right one.
struct left_side : noted_operand {
  template <traced A>
  left_side(const A& a, site at = site::here()) : noted_operand{a.handle(), trace_length()}, where(at) {}

  site where;
};

/// The first operand of select.
struct choice_condition : noted_operand {
  template <detail::value A>
  choice_condition(const A& a) : noted_operand{operand_of(a), trace_length()} {}
};

/// The second operand of select, if its type is T.
template <class T>
struct first_choice : noted_operand {
  template <detail::value A>
    requires std::is_same_v<value_t<A>, T>
  first_choice(const A& a) : noted_operand{operand_of(a), trace_length()} {}
};

/// A default argument after select's operands. Some compilers evaluate it first, and others last.
struct choice_end {
  std::uint32_t length;
  site where;

  static choice_end here(site at = site::here()) { return {trace_length(), at}; }
};

/// A default argument of an atomic, which lives until the end of the statement that calls it.
class open_effect {
 public:
  open_effect() = default;
  open_effect(const open_effect&) = delete;
  open_effect& operator=(const open_effect&) = delete;
  ~open_effect();

  /// Returns `result`, which is the atomic's.
  operand open(operand result);

 private:
  operand result_;
};

/// Each refuses an operand whose effect would reach the items that do not choose it, and puts the branches and loops of
/// any other under its condition.
operand record_logic(op code, const left_side& a, operand b);
operand record_select(scalar type, const noted_operand& condition, const noted_operand& a, operand b,
                      const choice_end& end);
/// For one plain and one traced operand. C++ would prefer its own operator to one that notes a length here.
operand record_mixed_logic(op code, operand a, operand b);

}  // namespace yoke::detail
