#pragma once

#include <cstdint>

#include "ir/types.hpp"

namespace yoke::ir {

/// The meaning of every pure operation that has operands, other than lookup and library calls. `from` is the type of
/// the first operand. The caller holds a standard_float_mode.
std::uint64_t evaluate(op code, scalar type, scalar from, std::uint64_t a, std::uint64_t b = 0, std::uint64_t c = 0);

}  // namespace yoke::ir
