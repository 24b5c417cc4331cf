#pragma once

#include "opencl/opencl_module.hpp"

namespace yoke::devices::opencl {

/// Builds OpenCL C, or loads the binary that the disk cache has for it, and returns what `make` makes of the program.
std::unique_ptr<opencl_module> load_or_build(
    const target& on, const std::string& text, const std::string& options, const listing_sink& listings,
    const std::function<std::unique_ptr<opencl_module>(const cl::Program&)>& make);

/// Whether a build may depend on more than its text and options.
bool reads_other_files(std::string_view source, std::string_view options);

}  // namespace yoke::devices::opencl
