#pragma once

#include "simulated/simulated_gpu.hpp"
#include "simulated/virtual_clock.hpp"
#include "support/support.hpp"

namespace yoke::testing {

inline const options on_gpu{.devices = "simulated"};
inline constexpr std::int64_t mebibyte = 1 << 20;

/// An H100 that starts and builds at once.
inline gpu_model ready_gpu() { return {.connect_seconds = 0, .build_seconds = 0, .load_seconds = 0}; }

/// As in_new_process, with an empty cache, so that nothing is known of the GPU.
inline bool in_fresh_process(const std::string& prefix = "") {
  const scratch_folder cache;
  return in_new_process("YOKE_FORCE_COPIES=0 YOKE_CACHE_DIR=" + quoted(cache.path) + " " + prefix);
}

/// Null in the first process, where the test has nothing more to do.
inline simulated_gpu* simulate(const gpu_model& model = ready_gpu(), const std::string& prefix = "") {
  return in_fresh_process(prefix) ? &add_simulated_gpu(model) : nullptr;
}

inline report add_one(buffer<int>& values, const options& settings = on_gpu) {
  return parallel_for(values.size(), [&](auto i) { values[i] += 1; }, settings);
}

}  // namespace yoke::testing
