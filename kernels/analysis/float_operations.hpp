#pragma once

// The kinds of floating-point work in which a device may round otherwise than the interpreter.

#include <bitset>
#include <string>

#include "ir/function.hpp"

namespace yoke::ir {

enum class float_operation : std::uint8_t {
  move,  ///< Loading, storing, selecting, and changing the sign.
  addition,
  multiplication,
  unfused_product_and_sum,  ///< A compiler may fuse any product with any sum.
  division,
  square_root,
  fused_product_and_sum,
  comparison,
  rounding,  ///< To a whole number.
  from_integer,
  to_integer,
  other_width,  ///< Either way between f32 and f64. It counts as an operation of f64.
};

inline constexpr std::size_t float_operation_count = static_cast<std::size_t>(float_operation::other_width) + 1;

/// A set of them, with each in both widths.
using float_operations = std::bitset<2 * float_operation_count>;

constexpr std::size_t position_of(float_operation operation, scalar type) {
  return static_cast<std::size_t>(operation) + (type == scalar::f64 ? float_operation_count : 0);
}

/// Those that a device's code for the kernel uses, also inside exp, log and the like. What a user's OpenCL C computes
/// is the user's affair, so it has none.
float_operations float_operations_of(const function& kernel);

/// Those with which a scan moves, adds and compares elements of that type.
float_operations operations_on_elements(scalar type);

/// "f32 division, f32 sqrt".
std::string describe(const float_operations& operations);

}  // namespace yoke::ir
