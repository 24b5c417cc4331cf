#pragma once

// How a back end describes itself and its devices to the registry.

#include <functional>
#include <vector>

#include "accelerator/driver.hpp"

namespace yoke::devices {

/// What is known of a driver's ways before it is used. Each default is the safe guess.
struct driver_traits {
  /// driver::wait uses no core.
  bool waits_asleep = false;
  /// A command that fails after it was accepted always takes the context with it, and so all the device's memory.
  bool failures_take_the_context = false;
  /// The device's memory is the host's. So pinning gains nothing, and driver::wrap may be called.
  bool has_host_memory = false;
  /// The items that the device holds at once, each with its private arrays in device memory. 0 for a CPU.
  std::uint64_t resident_items = 0;
  bool runs_opencl_c = true;
  /// driver::build takes the functions of tiles/tiling.hpp too.
  bool runs_tiles = true;
  /// It is a CPU's, and makes vectors of a group's items even where they have loops.
  bool vectorises_loops = true;
  /// While this process has a context, no other can have one.
  bool serves_one_process = false;
  /// The program's own code can use the same context, and so the same memory.
  bool shares_with_program = false;
};

/// As device::cache_key.
inline std::string cache_key_of(const device_info& info) { return info.name + '\n' + info.vendor + '\n' + info.driver; }

struct device_description {
  device_info info;  ///< The registry fills in the id.
  driver_traits traits;
  /// Makes a new context each time. Throws driver_error.
  std::function<std::unique_ptr<driver>()> connect;
  /// Where the driver's compiler would write its files, if it writes any.
  std::string scratch_folder{};
};

struct found_devices {
  std::vector<device_description> devices{};
  std::vector<std::string> notes{};  ///< Why there are no more.
  std::string why_none{};            ///< If there are none, and more is known than that.
  bool is_broken = false;            ///< There are none although a driver is installed.
};

struct backend {
  std::string name;   ///< As in YOKE_DEVICES: "opencl".
  std::string title;  ///< As in a sentence: "OpenCL".
  /// Called at most once. It does not throw.
  std::function<found_devices()> discover;
  bool is_built_in = false;  ///< As accelerator::is_built_in.
  /// If set, it lists a traced kernel's code as its devices would get it. It needs none of them.
  std::function<void(const ir::function&, const listing_sink&)> list{};
};

}  // namespace yoke::devices
