#pragma once

#include <optional>
#include <vector>

#include "ir/function.hpp"

namespace yoke::ir {

/// How a function's control nests. A construct is named by its if_begin or loop_begin.
class outline {
 public:
  explicit outline(const function& kernel);

  /// The innermost construct around an instruction, or none. A construct's later markers count as inside it.
  [[nodiscard]] id parent(id at) const { return entries_[at].parent; }
  /// The innermost loop around an instruction, or none.
  [[nodiscard]] id loop_of(id at) const { return entries_[at].loop; }
  /// The outermost loop over members around an instruction, or none.
  [[nodiscard]] id phase_of(id at) const { return entries_[at].phase; }
  /// A construct's else_begin or loop_next.
  [[nodiscard]] id middle(id construct) const { return entries_[construct].middle; }
  [[nodiscard]] id test(id loop) const { return entries_[loop].test; }
  [[nodiscard]] id end(id construct) const { return entries_[construct].end; }
  [[nodiscard]] bool contains(id construct, id at) const { return at > construct && at <= end(construct); }

  /// Whether a construct holds a break_loop or a continue_loop of the innermost loop at or around it.
  [[nodiscard]] bool breaks(id construct) const { return entries_[construct].breaks; }
  [[nodiscard]] bool continues(id construct) const { return entries_[construct].continues; }
  /// Whether a construct holds a finish.
  [[nodiscard]] bool finishes(id construct) const { return entries_[construct].finishes; }

 private:
  struct entry {
    id parent = none;
    id loop = none;
    id phase = none;
    id middle = none;
    id test = none;
    id end = none;
    bool breaks = false;
    bool continues = false;
    bool finishes = false;
  };
  std::vector<entry> entries_;
};

/// The member that runs an instruction, if that is in a phase. `value_of(counter)` gives a loop's present count.
template <class ValueOf>
std::optional<point> member_of(const function& kernel, const outline& shape, id at, const ValueOf& value_of) {
  if (shape.phase_of(at) == none) return std::nullopt;
  point member{};
  for (id loop = shape.loop_of(at); loop != none; loop = shape.loop_of(loop)) {
    if (kernel[loop].is_member_loop())
      member[kernel[loop].member_dimension()] = static_cast<std::int64_t>(value_of(kernel[loop].a));
  }
  return member;
}

/// A variable that changes once in every pass of a loop, by adding or subtracting a loop-invariant amount.
struct induction {
  id variable = none;
  id amount = none;
  bool subtracts = false;
};

/// The loop's induction variables.
std::vector<induction> inductions_of(const function& kernel, const outline& shape, id loop);

}  // namespace yoke::ir
