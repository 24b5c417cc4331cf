#pragma once

#include <yoke/platform.hpp>

#include "opencl/foreign_signature.hpp"

namespace yoke::devices {

/// The user's text, made to see a chunk as a part of the whole launch. Its entry takes the user's parameters, and then
/// for each array where element 0 is, or would be, in bytes from the start of its buffer. Throws device_error.
std::string source_for_chunks(const ir::foreign_kernel& kernel, const foreign_signature& signature,
                              const device_info& info);

std::string entry_kernel_of(const ir::foreign_kernel& kernel, const foreign_signature& signature);

/// A chunk's global offset in the split dimension makes get_global_id right by itself. The launch's extent there must
/// reach helper functions too, which see no argument, so it travels as the global offset of this other dimension.
inline unsigned carrier_of(const ir::foreign_kernel& kernel) { return kernel.rank == 3 ? 1 : 2; }

/// The extents of its work-groups on a device.
ir::point group_on(const device_info& info, const ir::foreign_kernel& kernel);

}  // namespace yoke::devices
