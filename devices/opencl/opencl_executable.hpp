#pragma once

#include "opencl/kernel_launcher.hpp"

namespace yoke::devices {

/// Runs each chunk through the connection's three queues.
std::unique_ptr<executable> make_executable(connection& link, kernel_launcher launcher);

}  // namespace yoke::devices
