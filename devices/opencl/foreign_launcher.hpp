#pragma once

#include "opencl/foreign_signature.hpp"
#include "opencl/launcher.hpp"

namespace yoke::devices {

/// `program` is built from source_for_chunks. Throws device_error if the device cannot run such work-groups.
std::unique_ptr<launcher> make_foreign_launcher(connection& link, const cl::Device& device, const device_info& info,
                                                const ir::function& kernel, foreign_signature signature,
                                                const cl::Program& program);

}  // namespace yoke::devices
