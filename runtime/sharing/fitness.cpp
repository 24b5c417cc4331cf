#include "sharing/fitness.hpp"

#include <fmt/format.h>

#include <yoke/machine.hpp>

#include "first_guess.hpp"
#include "host/threads.hpp"
#include "opencl/device_memory.hpp"

namespace yoke::runtime {
namespace {

using scheduler::processor;

scheduler::hardware hardware_of(devices::device& device, const characteristics& kernel) {
  const device_info& info = device.info();
  const bool gpu = device.number() > 0 && info.type != device_type::cpu;
  std::size_t elements = 0;
  for (const compute_unit& unit : info.units) elements += unit.elements.size();
  return {.kind = device.number() == 0                          ? processor::host
                  : !gpu                                        ? processor::cpu_driver
                  : device.memory()->figures.shares_host_memory ? processor::integrated_gpu
                                                                : processor::discrete_gpu,
          .units = static_cast<double>(std::max<std::size_t>(info.units.size(), 1)),
          .elements = static_cast<double>(std::max<std::size_t>(elements, 1)),
          .megahertz = predict_performance(info, kernel),
          .vector_bits = info.vector_bits};
}

}  // namespace

std::string why_unable(const device_info& info, const characteristics& kernel) {
  if (!info.why_unusable.empty()) return info.why_unusable;
  if (kernel.uses_double && !info.double_precision) return "the kernel uses double precision, which the device lacks";
  if (kernel.uses_atomics && !info.atomics) return "the kernel uses atomics, which the device lacks";
  return {};
}

std::string why_too_inexact(devices::device& device, const characteristics& kernel) {
  if (!kernel.uses_floating_point || device.why_inexact().empty()) return {};
  return fmt::format("it is inexact ({}); name it by its id or set allow_inexact to use it", device.why_inexact());
}

std::string could_not_build(const std::exception& failure) {
  return fmt::format("it could not build the kernel: {}", failure.what());
}

scheduler::device_model model_of(devices::device& device, const variant& code, const devices::executable& compiled,
                                 const launch& call, bool rough) {
  // Finding a chunk's regions, and waking the host's threads.
  constexpr double host_launch_seconds = 10e-6;
  const double threads = devices::host_thread_count();
  const characteristics& traits = code.traits;
  const devices::grain sizes = compiled.grain_for(call.range);
  scheduler::device_model model{
      .key = device.number(),
      .item_seconds =
          first_guess(rough ? scheduler::hardware{.units = threads, .elements = threads} : hardware_of(device, traits),
                      {traits.operations_per_item, traits.bytes_per_item, traits.uses_double}),
      .launch_seconds = host_launch_seconds,
      .step = sizes.step,
      .fill = sizes.fill};
  if (device.number() > 0) model.launch_seconds += device.memory()->figures.launch_seconds;
  // Between long chunks, that work finds the caches cold.
  constexpr double when_cold = 2.5;
  if (device.number() == 0 || device.info().shares_host_cores) model.core_seconds = when_cold * model.launch_seconds;
  if (device.number() > 0 || call.is_watched()) model.most_seconds = chunk_seconds;
  return model;
}

std::int64_t flexible_unit(const launch& call) {
  constexpr std::int64_t enough_rows = 64;
  const std::int64_t columns = call.range.extent(ir::column_dimension);
  return call.range.items() / columns >= enough_rows ? columns : 1;
}

}  // namespace yoke::runtime
