// LLVM, and so most OpenCL drivers, misread two kinds of comparison of floats, also where branches spell them:
// - It takes max(c, max(x, c)) for max(x, c) once it knows c. Those differ at a NaN and in a zero's sign.
// - Versions 19 and 20 take |x| > 0 to mean that x is positive.
// Either is safe if it compares the difference of its operands with zero.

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
  bool magnitude = false;

  prospects operator|(prospects other) const {
    return {constant || other.constant, bounded || other.bounded, magnitude || other.magnitude};
  }
  bool operator==(const prospects&) const = default;
};

class misreadings {
 public:
  explicit misreadings(const function& kernel)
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

  [[nodiscard]] bool may_befall(const instruction& in) const {
    const bool orders = in.code == op::less || in.code == op::less_equal || in.code == op::min || in.code == op::max;
    const auto is_risky = [&](id a, id b) {
      return may_be_bounded_by(a, b) || (known_[a].magnitude && may_be_zero(b));
    };
    return orders && is_float(kernel_[in.a].type) && (is_risky(in.a, in.b) || is_risky(in.b, in.a));
  }

 private:
  [[nodiscard]] prospects prospects_of(id at) const {
    const instruction& in = kernel_[at];
    const auto is_constant = [&](id operand) { return operand == none || known_[operand].constant; };
    switch (in.code) {
      case op::constant: return {.constant = true};
      case op::load: return {written_[in.immediate], written_[in.immediate], written_[in.immediate]};
      case op::variable:
      case op::get:
      case op::negate:
      case op::cast: return known_[in.a];
      case op::bit_cast: return known_[in.a] | prospects{.magnitude = kernel_[in.a].code == op::bit_and};
      case op::abs: return {.constant = is_constant(in.a), .magnitude = is_float(in.type)};
      case op::set: return known_[in.b] | prospects{.bounded = is_constant(in.a) && is_in_a_branch(at, in.a)};
      case op::min:
      case op::max: return choice(in.a, in.b, is_constant(in.a) && is_constant(in.b));
      case op::select: return choice(in.b, in.c, is_constant(in.b) || is_constant(in.c));
      default: break;
    }
    if (!is_pure(in.code) || in.a == none) return {};
    return {.constant = is_comparison(in.code) || std::ranges::all_of(in.operands(), is_constant)};
  }

  [[nodiscard]] prospects choice(id a, id b, bool may_be_constant) const {
    const prospects either = known_[a] | known_[b];
    return {may_be_constant, either.constant || either.bounded, either.magnitude};
  }

  [[nodiscard]] bool is_in_a_branch(id at, id variable) const {
    const id construct = shape_.parent(at);
    return construct != none && construct > variable && kernel_[construct].code == op::if_begin;
  }

  /// Not a number unless it is a constant. A compiler moves negations, so the sign says nothing.
  [[nodiscard]] double magnitude_at(id at) const {
    if (!kernel_.is_constant(at)) return NAN;
    return std::abs(std::bit_cast<double>(evaluate(op::cast, scalar::f64, kernel_[at].type, kernel_[at].immediate)));
  }

  [[nodiscard]] bool may_be_zero(id at) const { return known_[at].constant && !std::isgreater(magnitude_at(at), 0.0); }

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

function respell_misread_comparisons(const function& kernel) {
  const misreadings risks(kernel);
  builder out(kernel);
  std::vector<id> renamed(kernel.size(), none);
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    renamed[at] = risks.may_befall(in) ? respelled(out, in.code, renamed[in.a], renamed[in.b]) : out.copy(in, renamed);
  }
  return out.finish();
}

}  // namespace yoke::ir
