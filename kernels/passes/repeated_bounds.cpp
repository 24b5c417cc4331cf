// LLVM's instcombine, and so most OpenCL drivers, take max(c, max(x, c)) for max(x, c) once they know c, also where
// branches spell them. For floats those differ at a NaN and in a zero's sign. The outer one is safe if it does not
// compare the very values that it chooses between, so it compares their difference with zero.

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/builder.hpp"
#include "ir/evaluate.hpp"
#include "ir/outline.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

/// What a compiler might come to see in a value, after it has folded, unrolled loops and forwarded stores.
struct prospects {
  bool constant = false;
  bool bounded = false;  ///< A choice between a constant and something else.

  prospects operator|(prospects other) const { return {constant || other.constant, bounded || other.bounded}; }
  bool operator==(const prospects&) const = default;
};

class bound_finder {
 public:
  explicit bound_finder(const function& kernel)
      : kernel_(kernel), shape_(kernel), written_(written_arrays(kernel)), known_(kernel.size()) {
    // A loop carries what is set in it back to earlier reads.
    for (std::vector<prospects> before; before != known_;) {
      before = known_;
      for (id at = 0; at < kernel.size(); ++at) {
        prospects& own = known_[kernel[at].code == op::set ? kernel[at].a : at];
        own = own | prospects_of(at);
      }
    }
  }

  [[nodiscard]] bool may_repeat_a_bound(const instruction& in) const {
    const bool orders = in.code == op::less || in.code == op::less_equal || in.code == op::min || in.code == op::max;
    return orders && is_float(kernel_[in.a].type) && (may_be_bounded_by(in.a, in.b) || may_be_bounded_by(in.b, in.a));
  }

 private:
  [[nodiscard]] prospects prospects_of(id at) const {
    const instruction& in = kernel_[at];
    const auto is_constant = [&](id operand) { return operand == none || known_[operand].constant; };
    switch (in.code) {
      case op::constant: return {.constant = true};
      case op::load: return {written_[in.immediate], written_[in.immediate]};
      case op::variable:
      case op::get:
      case op::negate:
      case op::cast:
      case op::bit_cast: return known_[in.a];
      case op::set: return known_[in.b] | prospects{.bounded = is_constant(in.a) && is_in_a_branch(at, in.a)};
      case op::min:
      case op::max: return {is_constant(in.a) && is_constant(in.b), either(in.a, in.b)};
      case op::select: return {is_constant(in.b) || is_constant(in.c), either(in.b, in.c)};
      default: break;
    }
    if (!is_pure(in.code) || in.a == none) return {};
    return {.constant = is_comparison(in.code) || std::ranges::all_of(in.operands(), is_constant)};
  }

  [[nodiscard]] bool either(id a, id b) const { return (known_[a] | known_[b]) != prospects{}; }

  [[nodiscard]] bool is_in_a_branch(id at, id variable) const {
    const id construct = shape_.parent(at);
    return construct != none && construct > variable && kernel_[construct].code == op::if_begin;
  }

  /// Not a number unless it is a constant. A compiler moves negations, so the sign says nothing.
  [[nodiscard]] double magnitude_at(id at) const {
    if (!kernel_.is_constant(at)) return NAN;
    return std::abs(std::bit_cast<double>(evaluate(op::cast, scalar::f64, kernel_[at].type, kernel_[at].immediate)));
  }

  [[nodiscard]] bool may_be_bounded_by(id value, id bound) const {
    if (!known_[value].bounded || !known_[bound].constant) return false;
    // The two ends of a clamp are common, and safe.
    const instruction& in = kernel_[value];
    const auto is_another = [&](id arm) { return std::islessgreater(magnitude_at(arm), magnitude_at(bound)); };
    if (in.code == op::min || in.code == op::max) return !is_another(in.a) && !is_another(in.b);
    return in.code != op::select || (!is_another(in.b) && !is_another(in.c));
  }

  const function& kernel_;
  outline shape_;
  std::vector<bool> written_;
  std::vector<prospects> known_;
};

/// Equal infinities differ by a NaN, which is not below zero either. Without the doubling, LLVM sees through it.
id is_below(builder& out, id a, id b) {
  const scalar type = out.type_of(a);
  return out.apply(op::less, out.apply(op::multiply, out.apply(op::subtract, a, b), out.real(type, 2)),
                   out.real(type, 0));
}

id respelled(builder& out, op code, id a, id b) {
  if (code == op::min) return out.select(is_below(out, b, a), b, a);
  const id below = is_below(out, a, b);
  if (code == op::max) return out.select(below, b, a);
  return code == op::less ? below : out.apply(op::logical_or, below, out.apply(op::equal, a, b));
}

}  // namespace

function hide_repeated_bounds(const function& kernel) {
  const bound_finder bounds(kernel);
  builder out(kernel);
  std::vector<id> renamed(kernel.size(), none);
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    renamed[at] =
        bounds.may_repeat_a_bound(in) ? respelled(out, in.code, renamed[in.a], renamed[in.b]) : out.copy(in, renamed);
  }
  return out.finish();
}

}  // namespace yoke::ir
