#include "ir/types.hpp"

#include <array>

namespace yoke::ir {

std::string_view name_of(op code) {
  static constexpr std::array names{
      "constant",      "argument",    "index",       "cast",       "bit_cast",   "negate",   "bit_not",
      "logical_not",   "abs",         "popcount",    "floor",      "ceil",       "trunc",    "round",
      "sqrt",          "lookup",      "exp",         "log",        "sin",        "cos",      "add",
      "subtract",      "multiply",    "divide",      "remainder",  "bit_and",    "bit_or",   "bit_xor",
      "shift_left",    "shift_right", "rotate_left", "min",        "max",        "copysign", "logical_and",
      "logical_or",    "equal",       "not_equal",   "less",       "less_equal", "select",   "fma",
      "load",          "get",         "variable",    "set",        "store",      "clear",    "if_begin",
      "else_begin",    "if_end",      "loop_begin",  "loop_test",  "loop_next",  "loop_end", "break_loop",
      "continue_loop", "finish",      "element",     "array_size", "nothing"};
  static_assert(names.size() == static_cast<std::size_t>(op::nothing) + 1);
  return names[static_cast<std::size_t>(code)];
}

std::string_view name_of(scalar type) {
  static constexpr std::array names{"boolean", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64"};
  return names[static_cast<std::size_t>(type)];
}

}  // namespace yoke::ir
