#include "opencl/discovery.hpp"

#include <fmt/format.h>

#include <atomic>

#include "environment.hpp"
#include "ir/float_mode.hpp"
#include "opencl/completion.hpp"
#include "opencl/opencl_device.hpp"
#include "opencl/signal_guard.hpp"
#include "process_hooks.hpp"

namespace yoke::devices {
namespace {

constinit std::atomic<bool> discovered = false;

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

device_info describe(const cl::Platform& driver, const cl::Device& device, std::size_t number) {
  const auto extents = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
  device_info info{
      .id = fmt::format("opencl:{}", number),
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

void add_platform(opencl_devices& found, const cl::Platform& driver) {
  std::string name = "an OpenCL platform";
  try {
    name = fmt::format("OpenCL platform \"{}\"", driver.getInfo<CL_PLATFORM_NAME>());
    std::vector<cl::Device> devices;
    driver.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    if (devices.empty()) found.notes.push_back(name + " has no device");
    for (const cl::Device& device : devices) {
      const std::size_t position = found.devices.size();
      found.devices.push_back(make_opencl_device(device, describe(driver, device, position), position));
    }
  } catch (const cl::Error& failure) {
    found.notes.push_back(fmt::format("{} is skipped: {}", name, explain(failure)));
  }
}

}  // namespace

const opencl_devices& discover_opencl() {
  // Never destroyed: drivers may be gone by the time that this library's destructors run.
  static const opencl_devices* const all = [] {
    const support::exit_watch watch;
    const signal_guard guard;
    const support::environment_guard variables;
    const ir::standard_float_mode mode;  // The threads that drivers start inherit it.
    auto* found = new opencl_devices;
    std::vector<cl::Platform> drivers;
    try {
      cl::Platform::get(&drivers);
    } catch (const cl::Error& failure) {
      if (failure.err() != CL_PLATFORM_NOT_FOUND_KHR) found->notes.push_back(explain(failure));
    }
    if (drivers.empty()) found->notes.emplace_back("no OpenCL platform is installed");
    for (const cl::Platform& driver : drivers) add_platform(*found, driver);
    return found;
  }();
  discovered = true;
  return *all;
}

bool opencl_is_discovered() { return discovered; }

}  // namespace yoke::devices
