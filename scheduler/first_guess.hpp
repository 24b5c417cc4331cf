#pragma once

// What a device is expected to take for an item, until it has been measured.

#include <cstdint>

namespace yoke::scheduler {

enum class processor : std::uint8_t {
  host,
  cpu_driver,      ///< An OpenCL driver for a CPU.
  integrated_gpu,  ///< It works in the host's memory.
  discrete_gpu,
};

struct hardware {
  processor kind = processor::host;
  double units = 1;      ///< Cores, or a GPU's compute units.
  double elements = 1;   ///< Processing elements, of all units together.
  double megahertz = 0;  ///< The clock model's sum, or 0 if the clocks are unknown.
  unsigned vector_bits = 128;
};

struct item_cost {
  double operations = 0;
  double bytes = 0;
  bool double_precision = false;
};

/// Seconds for each item with the device full: the longer of its arithmetic and its memory traffic.
double first_guess(const hardware& device, const item_cost& item);

}  // namespace yoke::scheduler
