#include "opencl/discovery.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "environment.hpp"
#include "opencl/errors.hpp"
#include "opencl/opencl_driver.hpp"
#include "opencl/platforms.hpp"

namespace yoke::devices {
namespace opencl {
namespace {

device_type type_of(cl_device_type bits) {
  if ((bits & CL_DEVICE_TYPE_GPU) != 0) return device_type::gpu;
  if ((bits & CL_DEVICE_TYPE_CPU) != 0) return device_type::cpu;
  return (bits & CL_DEVICE_TYPE_ACCELERATOR) != 0 ? device_type::accelerator : device_type::other;
}

bool has_extension(const cl::Device& device, const std::string& name) {
  return fmt::format(" {} ", device.getInfo<CL_DEVICE_EXTENSIONS>()).find(fmt::format(" {} ", name)) !=
         std::string::npos;
}

/// OpenCL does not say how many processing elements a unit has, but two vendors' extensions give its lanes.
cl_uint lanes_per_unit(const cl::Device& device, device_type type) {
  cl_uint lanes = 1;
  if (type != device_type::gpu) return lanes;
  if (has_extension(device, "cl_nv_device_attribute_query")) device.getInfo(CL_DEVICE_WARP_SIZE_NV, &lanes);
  if (has_extension(device, "cl_amd_device_attribute_query")) device.getInfo(CL_DEVICE_WAVEFRONT_WIDTH_AMD, &lanes);
  return lanes;
}

std::string why_unusable(const cl::Device& device) {
  const std::string version = device.getInfo<CL_DEVICE_VERSION>();
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1"))
    return "it has " + version + ", and Yoke needs 1.2";
  if (device.getInfo<CL_DEVICE_AVAILABLE>() == CL_FALSE) return "its driver says that it is not available";
  if (device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_FALSE) return "it has no OpenCL C compiler";
  if (device.getInfo<CL_DEVICE_ENDIAN_LITTLE>() == CL_FALSE) return "its byte order is not the host's";
  if (device.getInfo<CL_DEVICE_PROFILE>() != "FULL_PROFILE" && !has_extension(device, "cles_khr_int64")) {
    return "it has no 64-bit integers";
  }
  return {};
}

/// Nothing if the driver does not answer.
template <class T>
std::optional<T> ask(const cl::Device& device, const char* extension, cl_device_info what) {
  T answer{};
  if (!has_extension(device, extension) ||
      clGetDeviceInfo(device(), what, sizeof answer, &answer, nullptr) != CL_SUCCESS)
    return std::nullopt;
  return answer;
}

std::string pci_address_of(const cl::Device& device) {
  const auto spell = [](unsigned domain, unsigned bus, unsigned slot, unsigned function) {
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, slot, function);
  };
  if (const auto at = ask<cl_device_pci_bus_info_khr>(device, "cl_khr_pci_bus_info", CL_DEVICE_PCI_BUS_INFO_KHR))
    return spell(at->pci_domain, at->pci_bus, at->pci_device, at->pci_function);
  // AMD's cl_device_topology_amd: a type, which is 1 for PCI, and in its last three bytes the address.
  const auto at = ask<std::array<std::uint8_t, 24>>(device, "cl_amd_device_attribute_query", CL_DEVICE_TOPOLOGY_AMD);
  return at && (*at)[0] == 1 ? spell(0, (*at)[21], (*at)[22], (*at)[23]) : "";
}

std::string uuid_of(const cl::Device& device) {
  using bytes = std::array<std::uint8_t, CL_UUID_SIZE_KHR>;
  const bytes uuid = ask<bytes>(device, "cl_khr_device_uuid", CL_DEVICE_UUID_KHR).value_or(bytes{});
  return uuid == bytes{} ? "" : fmt::format("{:02x}", fmt::join(uuid, ""));
}

device_info describe(const cl::Platform& driver, const cl::Device& device) {
  const auto extents = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
  device_info info{
      .name = device.getInfo<CL_DEVICE_NAME>(),
      .type = type_of(device.getInfo<CL_DEVICE_TYPE>()),
      .vendor = device.getInfo<CL_DEVICE_VENDOR>(),
      .driver = driver.getInfo<CL_PLATFORM_NAME>() + " " + device.getInfo<CL_DRIVER_VERSION>(),
      .vector_bits = 32 * device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>(),
      .memory_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
      .largest_allocation = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
      .local_memory_bytes = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(),
      .largest_work_group = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
      .largest_work_group_extents = {extents.begin(), extents.end()},
      .double_precision = has_extension(device, "cl_khr_fp64"),
      .why_unusable = why_unusable(device),
      .pci_address = pci_address_of(device),
      .uuid = uuid_of(device),
  };
  // 32-bit atomics are part of the core from OpenCL 1.1 on.
  info.atomics = !device.getInfo<CL_DEVICE_VERSION>().starts_with("OpenCL 1.0");
  info.shares_host_cores = info.type == device_type::cpu;

  compute_unit unit{.double_precision = info.double_precision, .atomics = info.atomics};
  unit.elements.assign(lanes_per_unit(device, info.type),
                       {static_cast<double>(device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>())});
  if (const cl_ulong bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>(); bytes != 0)
    unit.caches.push_back({0, bytes});
  info.units.assign(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(), unit);
  return info;
}

driver_traits traits_of(const cl::Platform& driver, const target& of) {
  // NVIDIA's units hold the most: 64 warps of 32.
  constexpr std::uint64_t most_resident_in_a_unit = 2048;
  const bool is_cpu = of.info.type == device_type::cpu;
  const bool has_host_memory = of.device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() == CL_TRUE;
  // An integrated GPU's units are a vector unit each, which holds a few threads.
  const std::uint64_t resident_in_a_unit = has_host_memory ? most_resident_in_a_unit / 8 : most_resident_in_a_unit;
  const bool is_pocls = driver.getInfo<CL_PLATFORM_NAME>() == "Portable Computing Language";
  return {.waits_asleep = is_cpu && is_pocls,
          .failures_take_the_context = of.is_nvidias,
          .has_host_memory = has_host_memory,
          .resident_items = is_cpu ? 0 : of.info.units.size() * resident_in_a_unit,
          .vectorises_loops = is_cpu && !is_pocls};
}

/// Drivers keep their caches in the user's, unless PoCL is told otherwise.
std::string scratch_folder() {
  for (const auto& [name, below] :
       {std::pair("POCL_CACHE_DIR", ""), {"XDG_CACHE_HOME", "/pocl"}, {"HOME", "/.cache/pocl"}}) {
    if (const char* folder = support::variable(name); *folder != '\0') return std::string(folder) + below;
  }
  return "/tmp";
}

void add_platform(found_devices& found, const cl::Platform& driver) {
  std::string name = "an OpenCL platform";
  try {
    name = fmt::format("OpenCL platform \"{}\"", driver.getInfo<CL_PLATFORM_NAME>());
    cl::vector<cl::Device> devices;
    driver.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    if (devices.empty()) found.notes.push_back(name + " has no device");
    for (const cl::Device& device : devices) {
      const auto each = std::make_shared<const target>(target{device, describe(driver, device), is_nvidias(driver)});
      found.devices.push_back(
          {each->info, traits_of(driver, *each), [each] { return connect_to(*each); }, scratch_folder()});
    }
  } catch (const cl::Error& failure) {
    found.notes.push_back(fmt::format("{} is skipped: {}", name, error_of(failure.err(), failure.what()).what()));
  }
}

found_devices discover() {
  found_devices found;
  for (const cl::Platform& driver : load_platforms(found.notes)) add_platform(found, driver);
  return found;
}

}  // namespace
}  // namespace opencl

backend opencl_backend() { return {"opencl", "OpenCL", opencl::discover, true}; }

}  // namespace yoke::devices
