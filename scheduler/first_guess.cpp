#include "first_guess.hpp"

#include <algorithm>

namespace yoke::scheduler {
namespace {

bool is_gpu(processor kind) { return kind == processor::integrated_gpu || kind == processor::discrete_gpu; }

double operations_per_second(const hardware& device, bool double_precision) {
  constexpr double usual_megahertz = 2000;
  const double hertz = 1e6 * (device.megahertz > 0 ? device.megahertz : usual_megahertz * device.elements);
  if (is_gpu(device.kind)) {
    // OpenCL does not tell a unit's arithmetic workers. Most GPUs have few of them for double precision.
    const double workers = device.kind == processor::discrete_gpu ? 64 : 8;
    return hertz * std::max(1.0, workers * device.units / device.elements) / (double_precision ? 16 : 1);
  }
  const double workers = std::max(1.0, device.vector_bits / (double_precision ? 64.0 : 32.0));
  // Drivers vectorise only some kernels.
  return hertz * workers * (device.kind == processor::host ? 2 : 0.5);
}

double bytes_per_second(const hardware& device) {
  constexpr double each_unit = 10e9;
  constexpr double main_memory = 80e9;
  return device.kind == processor::discrete_gpu ? each_unit * device.units
                                                : std::min(main_memory, each_unit * device.units);
}

}  // namespace

double first_guess(const hardware& device, const item_cost& item) {
  return std::max((item.operations + 1) / operations_per_second(device, item.double_precision),
                  item.bytes / bytes_per_second(device));
}

}  // namespace yoke::scheduler
