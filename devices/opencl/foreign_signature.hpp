#pragma once

#include "ir/foreign.hpp"
#include "opencl/opencl_module.hpp"

namespace yoke::devices::opencl {

/// A parameter as the source declares it.
struct declared_parameter {
  std::string name;
  std::string type;
  bool is_constant = false;    ///< It points to __constant memory.
  std::int64_t alignment = 1;  ///< Of what it points to, where that is a built-in type.
};

struct foreign_signature {
  std::vector<declared_parameter> parameters;
  bool has_local_variables = false;
};

/// Builds the source as it is, so that a cl::BuildError's log has the user's line numbers. Throws usage_error where the
/// kernel's name, parameters or required work-group are not those of the launch.
foreign_signature inspect(const target& on, const ir::foreign_kernel& kernel);

}  // namespace yoke::devices::opencl
