#pragma once

// The machine as a tree: platform, device, compute unit, processing element.

#include <cstdint>
#include <string>
#include <vector>

namespace yoke {

/// A hardware thread of a CPU, or a lane of a GPU's compute unit.
struct processing_element {
  double clock_mhz = 0;  ///< 0 if the system does not say.
};

/// A cache that holds data.
struct cache {
  int level = 0;  ///< 0 if the system does not say.
  std::uint64_t bytes = 0;
};

/// A core of a CPU, a multiprocessor of a CUDA card, or an OpenCL compute unit.
struct compute_unit {
  std::vector<processing_element> elements{};
  bool double_precision = true;
  bool atomics = true;
  std::string kind{};           ///< On a CPU with unlike cores, which kind this is.
  int numa_node = -1;           ///< -1 if it has none.
  std::vector<cache> caches{};  ///< From the nearest outwards. The outer ones may be shared.
};

/// OpenCL's kinds of device.
enum class device_type : std::uint8_t { cpu, gpu, accelerator, other };

/// The host, or one device of a driver.
struct device_info {
  std::string id{};  ///< "host", "cuda:0", "opencl:0", ...
  std::string name{};
  device_type type = device_type::cpu;
  std::string vendor{};
  std::string driver{};
  std::vector<compute_unit> units{};  ///< For the host, only those that Yoke's threads may use.
  unsigned vector_bits = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t largest_allocation = 0;
  std::uint64_t local_memory_bytes = 0;
  std::uint64_t largest_work_group = 0;  ///< 0 for the host, which has no work-groups.
  std::vector<std::uint64_t> largest_work_group_extents{};
  bool double_precision = true;
  bool atomics = true;
  bool shares_host_cores = false;
  std::string why_inexact{};   ///< Empty if its floating point and its integers gave the host's bits in a probe.
  std::string why_unusable{};  ///< Empty if it can run kernels.
  /// The hardware's identity, as far as the driver tells it: "0000:3b:00.0", and 32 hexadecimal digits.
  std::string pci_address{};
  std::string uuid{};

  [[nodiscard]] bool exact() const { return why_inexact.empty() && why_unusable.empty(); }
};

/// Every device of the machine, the host first.
struct platform {
  std::vector<device_info> devices{};
  std::vector<std::string> notes{};  ///< Drivers that are absent, offer no device, or failed.
};

}  // namespace yoke
