#pragma once

#include <cstdint>

namespace yoke::detail {

/// The operations of traces and of the IR. The order matters: the IR's predicates test runs of this list.
enum class op : std::uint8_t {
  // Values with no operand.
  constant,
  argument,
  index,
  // Functions of one operand.
  cast,
  bit_cast,
  negate,
  bit_not,
  logical_not,
  abs,
  popcount,
  floor,
  ceil,
  trunc,
  round,
  sqrt,
  lookup,
  exp,
  log,
  sin,
  cos,
  // Functions of two.
  add,
  subtract,
  multiply,
  divide,
  remainder,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  rotate_left,
  min,
  max,
  copysign,
  logical_and,
  logical_or,
  equal,
  not_equal,
  less,
  less_equal,
  // Functions of three.
  select,
  fma,
  // State.
  load,
  get,
  variable,
  set,
  store,
  clear,
  // Control.
  if_begin,
  else_begin,
  if_end,
  loop_begin,
  loop_test,
  loop_next,
  loop_end,
  break_loop,
  continue_loop,
  finish,
  // Only in traces.
  element,
  array_size,
  nothing,
};

}  // namespace yoke::detail
