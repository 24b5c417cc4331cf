#pragma once

#include "device.hpp"

namespace yoke::devices {

/// A traced kernel as code for this CPU, from the disk cache if it is there and no listings are wanted.
std::unique_ptr<executable> load_or_compile(const ir::function& kernel, const listing_sink& listings);

}  // namespace yoke::devices
