#include "ir/types.hpp"

#include <array>
#include <limits>

namespace yoke::ir {

std::uint64_t identity_of(op code, scalar type) {
  if (code == op::bit_and) return wrap(type, ~std::uint64_t{0});
  if (!is_float(type))
    return code != op::min && code != op::max
               ? 0
               : static_cast<std::uint64_t>(code == op::min ? highest_of(type) : lowest_of(type));
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double value = code == op::add ? -0.0 : code == op::min ? infinity : -infinity;
  return type == scalar::f32 ? detail::to_bits(static_cast<float>(value)) : detail::to_bits(value);
}

namespace {

constexpr std::array operation_names{"constant",
                                     "argument",
                                     "index",
                                     "worker",
                                     "cast",
                                     "bit_cast",
                                     "negate",
                                     "bit_not",
                                     "logical_not",
                                     "abs",
                                     "popcount",
                                     "countl_zero",
                                     "countr_zero",
                                     "floor",
                                     "ceil",
                                     "trunc",
                                     "round",
                                     "sqrt",
                                     "lookup",
                                     "exp",
                                     "log",
                                     "sin",
                                     "cos",
                                     "expm1",
                                     "log1p",
                                     "log2",
                                     "tan",
                                     "asin",
                                     "acos",
                                     "atan",
                                     "tanh",
                                     "atanh",
                                     "erf",
                                     "erfc",
                                     "exp2",
                                     "log10",
                                     "rsqrt",
                                     "cbrt",
                                     "sinh",
                                     "cosh",
                                     "lgamma",
                                     "frexp_fraction",
                                     "frexp_exponent",
                                     "fmod",
                                     "pow",
                                     "hypot",
                                     "ldexp",
                                     "atan2",
                                     "add",
                                     "subtract",
                                     "multiply",
                                     "mul_hi",
                                     "divide",
                                     "remainder",
                                     "bit_and",
                                     "bit_or",
                                     "bit_xor",
                                     "shift_left",
                                     "shift_right",
                                     "rotate_left",
                                     "min",
                                     "max",
                                     "copysign",
                                     "expecting",
                                     "logical_and",
                                     "logical_or",
                                     "equal",
                                     "not_equal",
                                     "less",
                                     "less_equal",
                                     "column",
                                     "select",
                                     "fma",
                                     "load",
                                     "get",
                                     "variable",
                                     "set",
                                     "store",
                                     "atomic_add",
                                     "atomic_min",
                                     "atomic_max",
                                     "atomic_and",
                                     "atomic_or",
                                     "atomic_xor",
                                     "atomic_exchange",
                                     "atomic_compare_exchange",
                                     "clear",
                                     "require",
                                     "barrier",
                                     "if_begin",
                                     "else_begin",
                                     "if_end",
                                     "loop_begin",
                                     "loop_test",
                                     "loop_next",
                                     "loop_end",
                                     "break_loop",
                                     "continue_loop",
                                     "finish",
                                     "element",
                                     "array_size",
                                     "item",
                                     "team",
                                     "each_begin",
                                     "each_end",
                                     "member",
                                     "per_member",
                                     "scratch",
                                     "assertion",
                                     "coordinate",
                                     "nothing"};
static_assert(operation_names.size() == static_cast<std::size_t>(op::nothing) + 1);

}  // namespace

std::string_view name_of(op code) { return operation_names[static_cast<std::size_t>(code)]; }

std::string_view name_of(scalar type) {
  static constexpr std::array names{"boolean", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64"};
  return names[static_cast<std::size_t>(type)];
}

}  // namespace yoke::ir
