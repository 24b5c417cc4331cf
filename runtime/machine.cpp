#include <yoke/machine.hpp>

#include "clock_model.hpp"
#include "host/host_device.hpp"
#include "host/threads.hpp"
#include "opencl/discovery.hpp"

namespace yoke {
namespace {

scheduler::abilities needs_of(const characteristics& kernel) { return {kernel.uses_double, kernel.uses_atomics}; }

scheduler::unit_description description_of(const compute_unit& unit) {
  scheduler::unit_description result{{}, {unit.double_precision, unit.atomics}};
  for (const processing_element& element : unit.elements) result.element_clocks.push_back(element.clock_mhz);
  return result;
}

}  // namespace

platform discover_platform() {
  const devices::opencl_devices& opencl = devices::discover_opencl();
  platform machine{{devices::host().info()}, opencl.notes};
  for (const auto& device : opencl.devices) {
    device_info& info = machine.devices.emplace_back(device->info());
    if (info.why_unusable.empty()) info.why_inexact = device->why_inexact();
  }
  return machine;
}

unsigned host_threads() { return devices::host_thread_count(); }

double predict_performance(const processing_element& element, const characteristics& /*kernel*/) {
  return element.clock_mhz;
}

double predict_performance(const compute_unit& unit, const characteristics& kernel) {
  return scheduler::unit_performance(description_of(unit), needs_of(kernel));
}

double predict_performance(const device_info& device, const characteristics& kernel) {
  std::vector<scheduler::unit_description> units;
  units.reserve(device.units.size());
  for (const compute_unit& unit : device.units) units.push_back(description_of(unit));
  return scheduler::device_performance(units, needs_of(kernel));
}

double predict_performance(const platform& machine, const characteristics& kernel) {
  double total = 0;
  for (const device_info& device : machine.devices) total += predict_performance(device, kernel);
  return total;
}

}  // namespace yoke
