#pragma once

#include "registry.hpp"
#include "support/support.hpp"

namespace yoke::fuzz {

/// The one that test_device() names. No other may stand in for it.
inline devices::accelerator& device_under_test() {
  for (const auto& device : devices::discover().accelerators) {
    if (device->id() == testing::test_device()) return *device;
  }
  throw std::runtime_error("there is no device " + testing::test_device());
}

}  // namespace yoke::fuzz
