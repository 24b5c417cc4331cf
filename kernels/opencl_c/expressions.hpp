#pragma once

// Pure operations as OpenCL C. Result number n is the variable `vn`.

#include <string>
#include <string_view>

#include "ir/function.hpp"

namespace yoke::ir::opencl {

std::string_view type_name(scalar type);

/// The value of `type` that a ulong expression holds in its low bits.
std::string from_word(scalar type, std::string_view word);

/// A constant, or a legalized function of operands.
std::string expression(const instruction& in);

/// The sign of an operation that C writes between its operands.
std::string_view infix(op code);

}  // namespace yoke::ir::opencl
