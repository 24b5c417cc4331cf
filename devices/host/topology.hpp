#pragma once

#include <yoke/platform.hpp>

namespace yoke::devices {

/// The host's cores, caches and memory from hwloc, cut down to `threads` hardware threads of the affinity mask.
device_info describe_host(unsigned threads);

}  // namespace yoke::devices
