#include <cmath>

#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

id divide(builder& out, op code, id a, id b) {
  const scalar type = out.type_of(a);
  const id zero = out.constant(type, 0);
  const id by_zero = out.apply(op::equal, b, zero);
  const id by_minus_one = is_signed(type) ? out.apply(op::equal, b, out.constant(type, ~std::uint64_t{0}))
                                          : out.constant(scalar::boolean, 0);
  const id safe = out.select(out.apply(op::logical_or, by_zero, by_minus_one), out.constant(type, 1), b);
  const id result = out.apply(code, a, safe);
  if (code == op::remainder) return out.select(by_zero, a, result);
  return out.select(by_zero, zero, out.select(by_minus_one, out.apply(op::negate, a), result));
}

id saturate(builder& out, scalar to, id x) {
  const scalar from = out.type_of(x);
  const auto beyond = static_cast<double>(highest_of(to) + 1);
  const double below =
      from == scalar::f32 ? std::nextafter(static_cast<float>(beyond), 0.0F) : std::nextafter(beyond, 0.0);
  // max(low, x) is `low` for a NaN.
  const id raised = out.apply(op::max, out.real(from, static_cast<double>(lowest_of(to))), x);
  id result = out.cast(to, out.apply(op::min, raised, out.real(from, below)));
  if (beyond - below > 1) {
    const id highest = out.constant(to, static_cast<std::uint64_t>(highest_of(to)));
    result = out.select(out.apply(op::less_equal, out.real(from, beyond), x), highest, result);
  }
  return is_signed(to) ? out.select(out.apply(op::equal, x, x), result, out.constant(to, 0)) : result;
}

/// The replacement for an instruction, or none if it is legal as it is.
id replacement(builder& out, const instruction& in, id a, id b) {
  switch (in.code) {
    case op::divide:
    case op::remainder: return is_float(in.type) ? none : divide(out, in.code, a, b);
    case op::shift_left:
    case op::shift_right:
      return out.apply(in.code, a, out.apply(op::bit_and, b, out.constant(in.type, bits_of(in.type) - 1)));
    case op::cast:
      if (in.type == scalar::boolean) return out.apply(op::not_equal, a, out.constant(out.type_of(a), 0));
      return is_float(out.type_of(a)) && is_integer(in.type) ? saturate(out, in.type, a) : none;
    case op::column: return a;
    case op::abs: return is_float(in.type) || is_signed(in.type) ? none : a;
    case op::min: return in.type == scalar::boolean ? out.apply(op::logical_and, a, b) : none;
    case op::max: return in.type == scalar::boolean ? out.apply(op::logical_or, a, b) : none;
    case op::lookup: {
      const id last = out.constant(scalar::u32, out.result().tables[in.immediate].size() - 1);
      return out.add({op::lookup, in.type, out.apply(op::min, a, last), none, none, in.immediate});
    }
    default: return none;
  }
}

}  // namespace

function legalize(const function& kernel) {
  builder out(kernel);
  std::vector<id> renamed(kernel.size(), none);
  const auto now = [&](id at) { return at == none ? none : renamed[at]; };
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    renamed[at] = replacement(out, in, now(in.a), now(in.b));
    if (renamed[at] == none) renamed[at] = out.copy(in, renamed);
  }
  return remove_dead_code(out.finish());
}

}  // namespace yoke::ir
