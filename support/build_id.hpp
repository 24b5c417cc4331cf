#pragma once

#include <filesystem>
#include <string>

namespace yoke::support {

/// Yoke's version and the linker's hash of this library, since two builds of one version may generate different code.
const std::string& build_id();

/// The file of this library, wherever the working directory is by now.
std::filesystem::path library_path();

}  // namespace yoke::support
