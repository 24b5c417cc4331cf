#pragma once

#include <CL/opencl.hpp>

#include "ir/foreign.hpp"

namespace yoke::devices {

/// A parameter as the source declares it.
struct declared_parameter {
  std::string name;
  bool is_constant = false;    ///< It points to __constant memory.
  std::int64_t alignment = 1;  ///< Of what it points to, where that is a built-in type.
};

struct foreign_signature {
  std::vector<declared_parameter> parameters;
  bool has_local_variables = false;
};

/// Builds the source as it is, so that a cl::BuildError's log has the user's line numbers. Throws usage_error where the
/// kernel's name, parameters or required work-group are not those of the launch. `identity` is the device's.
foreign_signature inspect(const cl::Context& context, const cl::Device& device, const std::string& identity,
                          const ir::foreign_kernel& kernel);

/// Whether a build may depend on more than its text and options.
bool reads_other_files(std::string_view source, std::string_view options);

}  // namespace yoke::devices
