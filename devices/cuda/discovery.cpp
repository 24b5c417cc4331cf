#include "cuda/discovery.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cuda/cuda_driver.hpp"
#include "ptx/ptx_source.hpp"

namespace yoke::devices {
namespace cuda {
namespace {

std::uint64_t ask(int device, attribute what) {
  int answer = 0;
  api.cuDeviceGetAttribute(&answer, what, device);
  return static_cast<std::uint64_t>(answer);
}

std::string why_unusable(int device, std::uint64_t capability) {
  if (capability < ptx::oldest_capability) {
    return fmt::format("it has compute capability {}.{}, and CUDA kernels need {}.{}", capability / 10, capability % 10,
                       ptx::oldest_capability / 10, ptx::oldest_capability % 10);
  }
  const bool is_prohibited =
      static_cast<compute_mode>(ask(device, attribute::compute_mode)) == compute_mode::prohibited;
  return is_prohibited ? "its compute mode is \"prohibited\", which nvidia-smi can change" : "";
}

/// CUDA does not tell how many floats a multiprocessor works on at once.
std::size_t lanes_per_unit(std::uint64_t capability) { return capability <= 80 ? 64 : 128; }

card describe_card(int device, int version) {
  std::array<char, 256> name{};
  api.cuDeviceGetName(name.data(), static_cast<int>(name.size()) - 1, device);
  std::size_t memory_bytes = 0;
  api.cuDeviceTotalMem(&memory_bytes, device);
  uuid identity{};
  api.cuDeviceGetUuid(&identity, device);
  const std::uint64_t capability =
      10 * ask(device, attribute::capability_major) + ask(device, attribute::capability_minor);

  compute_unit unit{.caches = {{2, ask(device, attribute::l2_bytes)}}};
  unit.elements.assign(lanes_per_unit(capability), {static_cast<double>(ask(device, attribute::clock_khz)) / 1000});
  device_info info{
      .name = name.data(),
      .type = device_type::gpu,
      .vendor = "NVIDIA Corporation",
      .driver =
          fmt::format("CUDA {}, compute capability {}.{}", spell_version(version), capability / 10, capability % 10),
      .units = std::vector(ask(device, attribute::multiprocessors), unit),
      .vector_bits = 32,
      .memory_bytes = memory_bytes,
      .largest_allocation = memory_bytes,
      .local_memory_bytes = ask(device, attribute::most_shared_bytes),
      .largest_work_group = ask(device, attribute::most_threads_in_block),
      .largest_work_group_extents = {ask(device, attribute::most_threads_in_x),
                                     ask(device, attribute::most_threads_in_y),
                                     ask(device, attribute::most_threads_in_z)},
      .why_unusable = why_unusable(device, capability),
      .pci_address = fmt::format("{:04x}:{:02x}:{:02x}.0", ask(device, attribute::pci_domain),
                                 ask(device, attribute::pci_bus), ask(device, attribute::pci_device)),
      .uuid = fmt::format("{:02x}", fmt::join(identity, "")),
  };
  return {device, std::move(info), ask(device, attribute::longest_pitch),
          static_cast<compute_mode>(ask(device, attribute::compute_mode)) == compute_mode::exclusive};
}

// A card that does not answer keeps its place, so that cuda:N is always CUDA's own device N.
device_description description_of(int position, int version) {
  try {
    int device = 0;
    api.cuDeviceGet(&device, position);
    const auto found = std::make_shared<const card>(describe_card(device, version));
    const driver_traits traits{.failures_take_the_context = true,
                               .resident_items = found->info.units.size() * ask(device, attribute::resident_threads),
                               .runs_opencl_c = false,
                               .serves_one_process = found->is_exclusive,
                               .shares_with_program = true};
    return {found->info, traits, [found] { return connect_to(*found); }};
  } catch (const driver_error& failure) {
    const std::string reason = failure.what();
    return {{.name = "a card that does not answer", .type = device_type::gpu, .why_unusable = reason},
            {.runs_opencl_c = false},
            [reason]() -> std::unique_ptr<driver> { throw driver_error(reason); }};
  }
}

found_devices discover() {
  load_result driver = load_library();
  int count = 0;
  if (driver.why_not.empty()) {
    const status counted = api.cuDeviceGetCount.unchecked(&count);
    if (counted != status::success) driver = {0, error_of(counted, api.cuDeviceGetCount.name).what(), true};
  }
  found_devices found{.why_none = driver.why_not, .is_broken = driver.is_fault};
  if (!driver.why_not.empty()) found.notes.push_back("there is no CUDA device: " + driver.why_not);
  for (int k = 0; k < count; ++k) found.devices.push_back(description_of(k, driver.version));
  return found;
}

}  // namespace
}  // namespace cuda

backend cuda_backend() {
  const auto list = [](const ir::function& kernel, const listing_sink& listings) {
    listings("ptx", ptx::to_ptx(ptx::plan_threads(kernel)));
  };
  return {"cuda", "CUDA", cuda::discover, true, list};
}

}  // namespace yoke::devices
