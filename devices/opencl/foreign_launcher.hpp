#pragma once

#include "opencl/foreign_signature.hpp"
#include "opencl/launcher.hpp"

namespace yoke::devices {

/// The user's text, unchanged, between definitions that make a chunk look like the whole launch and a kernel that calls
/// the user's with pointers to where each array's element 0 is, or would be.
std::string wrapped_source(const ir::function& kernel, const foreign_signature& signature, const device_info& info);

/// `program` is built from that text. Throws device_error if the device cannot run such work-groups.
std::unique_ptr<launcher> make_foreign_launcher(connection& link, const cl::Device& device, const device_info& info,
                                                const ir::function& kernel, foreign_signature signature,
                                                const cl::Program& program);

}  // namespace yoke::devices
