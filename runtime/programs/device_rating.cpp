#include "programs/device_rating.hpp"

#include <algorithm>

#include "accelerator/accelerator.hpp"
#include "clock_model.hpp"
#include "first_guess.hpp"
#include "host/threads.hpp"

namespace yoke::runtime {
namespace {

using scheduler::processor;

scheduler::abilities needs_of(const characteristics& kernel) { return {kernel.uses_double, kernel.uses_atomics}; }

scheduler::item_cost cost_of(const characteristics& kernel) {
  return {kernel.operations_per_item, kernel.bytes_per_item, kernel.uses_double};
}

scheduler::unit_description description_of(const compute_unit& unit) {
  scheduler::unit_description result{{}, {unit.double_precision, unit.atomics}};
  for (const processing_element& element : unit.elements) result.element_clocks.push_back(element.clock_mhz);
  return result;
}

processor kind_of(const devices::device& device) {
  if (device.is_host()) return processor::host;
  if (device.info().type == device_type::cpu) return processor::cpu_driver;
  return static_cast<const devices::accelerator&>(device).figures().shares_host_memory ? processor::integrated_gpu
                                                                                       : processor::discrete_gpu;
}

}  // namespace

double clock_rating(const compute_unit& unit, const characteristics& kernel) {
  return scheduler::unit_performance(description_of(unit), needs_of(kernel));
}

double clock_rating(const device_info& device, const characteristics& kernel) {
  std::vector<scheduler::unit_description> units;
  units.reserve(device.units.size());
  for (const compute_unit& unit : device.units) units.push_back(description_of(unit));
  return scheduler::device_performance(units, needs_of(kernel));
}

double guess_item_seconds(const devices::device& device, const characteristics& kernel) {
  const device_info& info = device.info();
  std::size_t elements = 0;
  for (const compute_unit& unit : info.units) elements += unit.elements.size();
  return scheduler::first_guess({.kind = kind_of(device),
                                 .units = static_cast<double>(std::max<std::size_t>(info.units.size(), 1)),
                                 .elements = static_cast<double>(std::max<std::size_t>(elements, 1)),
                                 .megahertz = clock_rating(info, kernel),
                                 .vector_bits = info.vector_bits},
                                cost_of(kernel));
}

double guess_item_seconds_roughly(const characteristics& kernel) {
  const double threads = devices::host_thread_count();
  return scheduler::first_guess({.units = threads, .elements = threads}, cost_of(kernel));
}

}  // namespace yoke::runtime
