// The part of symbolic_values that turns booleans into facts.

#include "analysis/symbolic_values.hpp"
#include "ir/evaluate.hpp"

namespace yoke::ir {
namespace {

/// Conditions share their parts, so following each part every time would take exponential time.
constexpr unsigned deepest_condition = 6;

}  // namespace

value_traits symbolic_values::traits_of_test(const instruction& in) const {
  if (!is_pure(in.code) || in.a == none) return {};
  value_traits traits{.is_regular = true};
  for (const id operand : in.operands()) {
    if (operand == none) continue;
    if (is_float(kernel_[operand].type)) return {};
    traits = traits.with(is_integer(kernel_[operand].type) ? traits_of(forms_[operand]) : test_traits_[operand]);
  }
  return traits;
}

void symbolic_values::find_colours(id condition, std::vector<symbol>& out, unsigned depth) const {
  if (!test_traits_[condition].has_colours || depth > deepest_condition) return;
  for (const id operand : kernel_[condition].operands()) {
    if (operand == none) continue;
    if (kernel_[operand].type == scalar::boolean) find_colours(operand, out, depth + 1);
    for (const affine::term& t : forms_[operand].terms) {
      if (symbols_[t.of].traits.has_colours) out.push_back(t.of);
    }
  }
}

std::optional<bool> symbolic_values::decide_again(id condition, const path_facts& path, unsigned depth) {
  if (!test_traits_[condition].has_colours || depth > deepest_condition) return decided(condition);
  const instruction& in = kernel_[condition];
  if (is_integer(kernel_[in.a].type)) {
    if (in.code != op::cast) return truth(in, path);
    const value_range range = path.bounds(exact(in.a, path));
    if (range.low > 0 || range.high < 0) return true;
    return range.low == range.high ? std::optional(false) : std::nullopt;
  }
  const std::optional<bool> a = decide_again(in.a, path, depth + 1);
  if (in.code == op::select) return a ? decide_again(*a ? in.b : in.c, path, depth + 1) : std::nullopt;
  const std::optional<bool> b = in.b == none ? false : decide_again(in.b, path, depth + 1);
  if (a && b) return evaluate(in.code, in.type, scalar::boolean, *a ? 1 : 0, *b ? 1 : 0) != 0;
  const bool decisive = in.code == op::logical_or;
  if ((decisive || in.code == op::logical_and) && (a == decisive || b == decisive)) return decisive;
  return std::nullopt;
}

std::optional<bool> symbolic_values::decided(id condition) const { return truths_[condition]; }

std::optional<bool> symbolic_values::truth(const instruction& in, const path_facts& path) {
  switch (in.code) {
    case op::constant: return in.immediate != 0;
    case op::argument: return bound_.values[in.immediate] != 0;
    case op::logical_not: {
      const std::optional<bool> inner = decided(in.a);
      return inner ? std::optional(!*inner) : std::nullopt;
    }
    case op::logical_and:
    case op::logical_or: {
      const bool decisive = in.code == op::logical_or;
      if (decided(in.a) == decisive || decided(in.b) == decisive) return decisive;
      return decided(in.a) && decided(in.b) ? std::optional(!decisive) : std::nullopt;
    }
    default: break;
  }
  if (!is_comparison(in.code) || !is_integer(kernel_[in.a].type)) return std::nullopt;
  const value_range gap = path.bounds(exact(in.b, path).minus(exact(in.a, path)));
  if (in.code == op::less || in.code == op::less_equal) {
    const wide margin = in.code == op::less ? 1 : 0;
    if (gap.low >= margin || gap.high < margin) return gap.low >= margin;
  } else if (gap.low > 0 || gap.high < 0 || gap.low == gap.high) {
    return (gap.low == 0) == (in.code == op::equal);
  }
  return std::nullopt;
}

bool symbolic_values::comparison_implications(const instruction& in, bool holds, const path_facts& path,
                                              std::vector<inequality>& out) {
  if (in.code == op::less || in.code == op::less_equal) {
    const wide margin = in.code == op::less ? 1 : 0;
    out.push_back(holds ? inequality{in.b, in.a, margin} : inequality{in.a, in.b, 1 - margin});
    return true;
  }
  if (holds == (in.code == op::equal)) {
    out.insert(out.end(), {{in.a, in.b, 0}, {in.b, in.a, 0}});
    return true;
  }
  // "Differs" is an inequality only at the edge of what is possible, as in i != 0.
  const value_range gap = path.bounds(exact(in.a, path).minus(exact(in.b, path)));
  if (gap.low >= 0) out.push_back({in.a, in.b, 1});
  if (gap.high <= 0) out.push_back({in.b, in.a, 1});
  return gap.low >= 0 || gap.high <= 0;
}

bool symbolic_values::implications(id condition, bool holds, const path_facts& path, std::vector<inequality>& out,
                                   unsigned depth) {
  constexpr std::size_t most_steps = 128;
  steps_ = depth == 0 ? 0 : steps_ + 1;
  if (decided(condition) == holds) return true;
  if (steps_ > most_steps) return false;
  const instruction& in = kernel_[condition];
  if (in.code == op::logical_not) return implications(in.a, !holds, path, out, depth + 1);
  if (in.code == op::logical_and || in.code == op::logical_or) {
    if (holds == (in.code == op::logical_and)) {
      const bool first = implications(in.a, holds, path, out, depth + 1);
      return implications(in.b, holds, path, out, depth + 1) && first;
    }
    // One side or the other: that says something only if one of them is ruled out.
    if (decided(in.a) == !holds) return implications(in.b, holds, path, out, depth + 1);
    return decided(in.b) == !holds && implications(in.a, holds, path, out, depth + 1);
  }
  return is_comparison(in.code) && is_integer(kernel_[in.a].type) && comparison_implications(in, holds, path, out);
}

void symbolic_values::assume(id condition, bool holds, path_facts& path) {
  if (decided(condition) == !holds) path.reachable = false;
  if (test_traits_[condition].has_colours) path.colour_tests.emplace_back(condition, holds);
  std::vector<inequality> implied;
  if (!implications(condition, holds, path, implied)) path.certain = false;
  for (const inequality& fact : implied) {
    if (path.reachable) path.assume(exact(fact.larger, path).minus(exact(fact.smaller, path)).shifted(-fact.margin));
  }
}

}  // namespace yoke::ir
