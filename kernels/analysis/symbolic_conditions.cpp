// The part of symbolic_values that turns booleans into facts.

#include "analysis/symbolic_values.hpp"

namespace yoke::ir {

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
  std::vector<inequality> implied;
  if (!implications(condition, holds, path, implied)) path.certain = false;
  for (const inequality& fact : implied) {
    if (path.reachable) path.assume(exact(fact.larger, path).minus(exact(fact.smaller, path)).shifted(-fact.margin));
  }
}

}  // namespace yoke::ir
