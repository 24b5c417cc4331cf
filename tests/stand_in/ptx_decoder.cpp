// The instructions that move data or control. ptx_arithmetic.cpp has those that compute.

#include <algorithm>

#include "stand_in/ptx.hpp"

namespace stand_in::ptx {
namespace {

using kind = instruction::kind;
using words = std::vector<std::string>;

void require_operands(const instruction& made, std::size_t count) {
  if (made.operands.size() != count) throw error("has the wrong number of operands");
}

type final_type(const words& opcode) {
  if (const std::optional<type> found = type_named(opcode.back())) return *found;
  throw error("has no type");
}

/// ld{.volatile}{.space}{.nc}{.vN}.type, st likewise, and atom{.relaxed{.sys}}{.space}.operation.type.
void decode_access(instruction& made, const words& opcode) {
  std::size_t at = 1;
  const auto accept = [&](std::string_view word) { return opcode[at] == word && ++at > 0; };
  made.of = final_type(opcode);
  const bool is_volatile = made.what != kind::atomic && accept("volatile");
  if (made.what == kind::atomic && accept("relaxed")) accept("sys");
  made.in = accept("global")   ? space::global
            : accept("shared") ? space::shared
            : accept("local")  ? space::local
            : accept("param")  ? space::param
                               : space::generic;
  if (made.in == space::param && made.what != kind::load) throw error("writes a parameter");
  if (made.what == kind::atomic) {
    made.result = atomic_formula(opcode[at], made.of, made.in);
    require_operands(made, opcode[at++] == "cas" ? 4 : 3);
  } else {
    if (made.what == kind::load && made.in == space::global && !is_volatile) accept("nc");
    require_operands(made, 1 + (accept("v2") ? 2 : accept("v4") ? 4 : 1));
  }
  if (at + 1 != opcode.size()) throw error("has an unknown qualifier");
}

/// The first element is the lowest.
void decode_packing(instruction& made, const words& opcode, bool unpacks) {
  if (opcode.size() != 2 || final_type(opcode).letter != 'b')
    throw error("moves a vector of something other than bits");
  require_operands(made, 3);
  const type half = made.of = {'b', final_type(opcode).width / 2};
  if (unpacks) made.what = kind::unpack;
  made.result = [half](bits low, bits high, bits, bits) { return half.fit(low) | half.fit(high) << half.width; };
}

}  // namespace

std::optional<type> type_named(const std::string& name) {
  if (name == "pred") return type{'p', 1};
  for (const unsigned width : {8U, 16U, 32U, 64U}) {
    for (const char letter : std::string_view(width < 32 ? "bus" : "busf")) {
      if (name == letter + std::to_string(width)) return type{letter, width};
    }
  }
  return std::nullopt;
}

instruction decode(const words& opcode, std::vector<operand> operands, const std::vector<bool>& is_vector) {
  instruction made{.operands = std::move(operands)};
  const bool has_vector = std::ranges::count(is_vector, true) > 0;
  if (opcode == words{"bra"} || opcode == words{"bra", "uni"}) {
    made.what = kind::branch;
  } else if (opcode == words{"ret"}) {
    made.what = kind::leave;
  } else if (opcode == words{"bar", "sync"}) {
    made.what = kind::barrier;
    require_operands(made, 1);
  } else if (opcode[0] == "ld" || opcode[0] == "st" || opcode[0] == "atom") {
    made.what = opcode[0] == "ld" ? kind::load : opcode[0] == "st" ? kind::store : kind::atomic;
    decode_access(made, opcode);
  } else if (opcode[0] == "mov" && has_vector) {
    decode_packing(made, opcode, is_vector[0]);
  } else {
    std::size_t inputs = 0;
    made.result = formula_of(opcode, inputs);
    require_operands(made, has_vector ? 0 : inputs + 1);
  }
  return made;
}

}  // namespace stand_in::ptx
