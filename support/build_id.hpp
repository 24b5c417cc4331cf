#pragma once

#include <string>

namespace yoke::support {

/// Yoke's version and the linker's hash of this library, since two builds of one version may generate different code.
const std::string& build_id();

}  // namespace yoke::support
