#pragma once

#include <string>

#include "ir/function.hpp"

namespace yoke::ir::opencl {

/// The function that carries out an atomic. It takes the element's address, the value, and any expected value.
std::string atomic_name(const function& kernel, id atomic);

/// The definitions of those that the kernel uses, with the extension that they need.
std::string atomic_functions(const function& kernel);

}  // namespace yoke::ir::opencl
