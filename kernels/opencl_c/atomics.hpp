#pragma once

#include <string>

#include "ir/function.hpp"

namespace yoke::ir::opencl {

/// The function of an element's address and a value that carries out an atomic.
std::string atomic_name(const instruction& in);

/// The definitions of those that the kernel uses, with the extension that they need.
std::string atomic_functions(const function& kernel);

}  // namespace yoke::ir::opencl
