#pragma once

#include "opencl/launcher.hpp"

namespace yoke::devices {

/// Runs each chunk through the connection's three queues.
std::unique_ptr<executable> make_executable(connection& link, std::unique_ptr<launcher> kernels);

}  // namespace yoke::devices
