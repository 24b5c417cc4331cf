#pragma once

#include "opencl/foreign_signature.hpp"

namespace yoke::devices::opencl {

/// The user's text, made to see a chunk as a part of the whole launch. Its entry takes the user's parameters, and then
/// for each array where element 0 is, or would be, in bytes from the start of its buffer. Throws device_error.
std::string source_for_chunks(const ir::foreign_kernel& kernel, const foreign_signature& signature);

std::string entry_kernel_of(const ir::foreign_kernel& kernel, const foreign_signature& signature);

/// The global offsets of a command, which tell that text where in the launch it is. Each fits in 32 bits.
std::array<std::size_t, 3> offsets_for(const ir::foreign_kernel& kernel, const launch_shape& shape,
                                       const ir::foreign_values& values);

/// Whether its text or its options have the qualifier `local`, or a file that it includes might.
bool may_use_local_memory(const ir::foreign_kernel& kernel);

}  // namespace yoke::devices::opencl
