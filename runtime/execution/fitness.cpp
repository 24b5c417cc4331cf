#include "execution/fitness.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace yoke::runtime {

std::string why_unable(const devices::device& device, const kernel_state& code) {
  if (device.is_host()) return {};
  const device_info& info = device.info();
  const characteristics& kernel = code.traits;
  if (!info.why_unusable.empty()) return info.why_unusable;
  if (code.kernel.foreign && !static_cast<const devices::accelerator&>(device).traits().runs_opencl_c)
    return "the kernel is OpenCL C, which only OpenCL's drivers run";
  if (kernel.uses_double && !info.double_precision) return "the kernel uses double precision, which the device lacks";
  if (kernel.uses_atomics && !info.atomics) return "the kernel uses atomics, which the device lacks";
  return {};
}

bool needs_probe(const devices::accelerator& device, const kernel_state& code, bool allow_inexact) {
  return device.is_built_in() || (code.traits.uses_floating_point && !allow_inexact);
}

std::string why_distrusted(devices::accelerator& device, kernel_state& code, bool allow_inexact) {
  if (!needs_probe(device, code, allow_inexact)) return {};
  const devices::probe_result& probed = device.exactness();
  if (probed.is_unavailable) return probed.why_unsound;
  if (!probed.why_unsound.empty()) return probed.why_unsound + "; name it by its id to use it all the same";
  if (!code.traits.uses_floating_point || allow_inexact) return {};
  const std::string why = probed.inexact.none() ? "" : probed.why_inexact(code.float_operations());
  return why.empty() ? "" : fmt::format("it is inexact ({}); name it by its id or set allow_inexact to use it", why);
}

std::string why_twin(const devices::accelerator& device, std::span<devices::accelerator* const> able) {
  const auto twin = std::ranges::find(able, device.card(), &devices::accelerator::card);
  return twin == able.end() ? "" : fmt::format("it is {} again, behind another driver", (*twin)->id());
}

std::string could_not_build(const std::exception& failure) {
  if (devices::means_unavailable(failure)) return failure.what();
  return fmt::format("it could not build the kernel: {}", failure.what());
}

scheduler::device_model link_model_of(const devices::device& device, const settings& wanted) {
  // Finding a chunk's regions, and waking the host's threads.
  constexpr double host_launch_seconds = 10e-6;
  // Between long chunks, that work finds the caches cold.
  constexpr double when_cold = 2.5;
  scheduler::device_model model{
      .key = device.number(), .launch_seconds = host_launch_seconds, .core_seconds = when_cold * host_launch_seconds};
  if (device.is_host()) return model;
  const auto& accelerator = static_cast<const devices::accelerator&>(device);
  const devices::link_figures& link = accelerator.figures();
  model.launch_seconds += link.command_seconds;
  model.core_seconds = device.info().shares_host_cores ? when_cold * (host_launch_seconds + link.trip_seconds) : 0;
  model.has_timestamps = true;
  if (needs_copies(accelerator, wanted)) {
    model.byte_seconds = link.byte_seconds;
    model.copy_seconds = std::max(0.0, link.trip_seconds - link.command_seconds) / 2;
  }
  return model;
}

scheduler::device_model model_of(const devices::device& device, const devices::executable& compiled, const launch& call,
                                 double item_seconds) {
  scheduler::device_model model = link_model_of(device, call.wanted);
  const devices::grain sizes = compiled.grain_for(call.range);
  model.item_seconds = item_seconds;
  model.step = sizes.step;
  model.fill = sizes.fill;
  if (!device.is_host() || call.is_watched()) model.most_seconds = chunk_seconds;
  return model;
}

device_limits limits_of(const devices::accelerator& device, devices::connection& link,
                        const devices::accelerator_code& compiled, const settings& wanted) {
  return {.budget = link.memory.budget(),
          .largest_block = link.memory.largest_block,
          .private_bytes = compiled.private_bytes(),
          .copies = needs_copies(device, wanted),
          .saves_copies = !device.traits().failures_take_the_context};
}

std::int64_t flexible_unit(const launch_request& call) {
  constexpr std::int64_t enough_rows = 64;
  const std::int64_t columns = call.range.extent(ir::column_dimension);
  return call.range.items() / columns >= enough_rows ? columns : 1;
}

}  // namespace yoke::runtime
