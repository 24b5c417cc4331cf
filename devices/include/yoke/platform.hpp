#pragma once

// The machine as a tree: platform, device, compute unit, processing element.

#include <cstdint>
#include <string>
#include <vector>

namespace yoke {

/// A hardware thread of a CPU, or a lane of a GPU's compute unit.
struct processing_element {
  double clock_mhz = 0;  ///< Its clock, or 0 if the system does not say.
};

/// A cache that holds data.
struct cache {
  int level = 0;            ///< 1 for the nearest, or 0 if the system does not say.
  std::uint64_t bytes = 0;  ///< Its size.
};

/// A core of a CPU, a multiprocessor of a CUDA card, or an OpenCL compute unit.
struct compute_unit {
  std::vector<processing_element> elements{};  ///< Its hardware threads or lanes.
  bool double_precision = true;                ///< Whether it has doubles.
  bool atomics = true;                         ///< Whether it has atomic updates.
  std::string kind{};                          ///< On a CPU with unlike cores, which kind this is.
  int numa_node = -1;                          ///< -1 if it has none.
  std::vector<cache> caches{};                 ///< From the nearest outwards. The outer ones may be shared.
};

/// OpenCL's kinds of device.
enum class device_type : std::uint8_t { cpu, gpu, accelerator, other };

/// The host, or one device of a driver.
struct device_info {
  std::string id{};  ///< "host", "cuda:0", "opencl:0", ...
  /// What it is and who made it, as its driver or the system says.
  std::string name{};
  device_type type = device_type::cpu;
  std::string vendor{};
  std::string driver{};
  std::vector<compute_unit> units{};  ///< For the host, only those that Yoke's threads may use.
  /// The bits that it computes on at once in one thread.
  unsigned vector_bits = 0;
  /// The bytes of all its memory, of the largest single block, and of what one work-group can share.
  std::uint64_t memory_bytes = 0;
  std::uint64_t largest_allocation = 0;
  std::uint64_t local_memory_bytes = 0;
  std::uint64_t largest_work_group = 0;  ///< In work-items. 0 for the host, which has no work-groups.
  std::vector<std::uint64_t> largest_work_group_extents{};  ///< The limit in each dimension.
  bool double_precision = true;                             ///< Whether it has doubles.
  bool atomics = true;                                      ///< Whether it has atomic updates.
  bool shares_host_cores = false;                           ///< Whether it runs on the host's own CPU.
  std::string why_inexact{};   ///< Empty if its floating point and its integers gave the host's bits in a probe.
  std::string why_unusable{};  ///< Empty if it can run kernels.
  /// The hardware's identity, as far as the driver tells it: "0000:3b:00.0", and 32 hexadecimal digits.
  std::string pci_address{};
  std::string uuid{};

  /// Whether it can run kernels, and gives the host's bits.
  [[nodiscard]] bool exact() const { return why_inexact.empty() && why_unusable.empty(); }
};

/// Every device of the machine, the host first.
struct platform {
  std::vector<device_info> devices{};  ///< Unusable ones too.
  std::vector<std::string> notes{};    ///< Drivers that are absent, offer no device, or failed.
};

}  // namespace yoke
