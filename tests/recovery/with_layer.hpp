#pragma once

#include "layer/layer.hpp"
#include "support/support.hpp"

namespace yoke::testing {

/// As in_new_process, with the test layer between Yoke and the driver.
inline bool behind_layer(const std::string& prefix = "") {
  return in_new_process(prefix + " OPENCL_LAYERS=" + quoted(YOKE_TEST_LAYER));
}

}  // namespace yoke::testing
