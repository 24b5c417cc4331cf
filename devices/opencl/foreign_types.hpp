#pragma once

// What the name of a type in a user's OpenCL C stands for. A `*` in the name is ignored.

#include "ir/foreign.hpp"
#include "opencl/opencl_module.hpp"

namespace yoke::devices::opencl {

struct named_type {
  std::optional<ir::scalar> element{};  ///< Of a number or a vector.
  std::int64_t lanes = 1;
  std::int64_t bytes = 0;  ///< 0 if they are not known.
};

/// For a built-in type, such as "uchar4". Of other names nothing is known.
named_type read_type(std::string name);

/// For a typedef or a struct, at the cost of building the source.
named_type ask_compiler(const target& on, const ir::foreign_kernel& kernel, std::string name);

}  // namespace yoke::devices::opencl
