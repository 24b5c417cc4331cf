// What the driver says of itself, its devices and its kernels.

#include <array>
#include <cstring>
#include <numeric>

#include "layer/driver.hpp"

namespace yoke::testing {
namespace {

/// Where a query's result goes.
struct reply {
  std::size_t room;
  void* value;
  std::size_t* size;

  [[nodiscard]] cl_int with_bytes(const void* bytes, std::size_t count) const {
    if (value != nullptr && room < count) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, bytes, count);
    if (size != nullptr) *size = count;
    return CL_SUCCESS;
  }

  template <class T>
  [[nodiscard]] cl_int with(const T& answer) const {
    return with_bytes(&answer, sizeof answer);
  }
};

cl_int get_platform_info(cl_platform_id platform, cl_platform_info what, size_t room, void* value, size_t* size) {
  const reply answer{room, value, size};
  if (what == CL_PLATFORM_VENDOR && layer().poses_as_nvidia) return answer.with("NVIDIA Corporation");
  if (what == CL_PLATFORM_NAME && layer().poses_as_nvidia) return answer.with("NVIDIA CUDA");
  return driver().clGetPlatformInfo(platform, what, room, value, size);
}

cl_int get_device_info(cl_device_id device, cl_device_info what, size_t room, void* value, size_t* size) {
  const reply answer{room, value, size};
  if (what == CL_DEVICE_TYPE && layer().poses_as_gpu) return answer.with(cl_device_type{CL_DEVICE_TYPE_GPU});
  if (what == CL_DEVICE_HOST_UNIFIED_MEMORY && layer().poses_as_gpu) return answer.with(cl_bool{CL_FALSE});
  if (what == CL_DEVICE_GLOBAL_MEM_SIZE && layer().memory_bytes > 0) return answer.with(layer().memory_bytes);
  if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE && layer().memory_bytes > 0) return answer.with(layer().largest_allocation);
  if (layer().has_identity) {
    std::array<std::uint8_t, CL_UUID_SIZE_KHR> uuid{};
    std::iota(uuid.begin(), uuid.end(), 0);
    if (what == CL_DEVICE_EXTENSIONS) return answer.with("cl_khr_pci_bus_info cl_khr_device_uuid");
    if (what == CL_DEVICE_PCI_BUS_INFO_KHR) return answer.with(cl_device_pci_bus_info_khr{1, 0x3b, 2, 1});
    if (what == CL_DEVICE_UUID_KHR) return answer.with(uuid);
  }
  return driver().clGetDeviceInfo(device, what, room, value, size);
}

cl_int get_kernel_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what, size_t room, void* value,
                       size_t* size) {
  if (what == CL_KERNEL_WORK_GROUP_SIZE && layer().reported_group > 0)
    return reply{room, value, size}.with(layer().reported_group);
  // PoCL says 1,024 of any kernel.
  if (what == CL_KERNEL_PRIVATE_MEM_SIZE && layer().poses_as_gpu) return reply{room, value, size}.with(cl_ulong{0});
  const cl_int status = driver().clGetKernelWorkGroupInfo(kernel, device, what, room, value, size);
  if (what == CL_KERNEL_LOCAL_MEM_SIZE && status == CL_SUCCESS && value != nullptr)
    *static_cast<cl_ulong*>(value) =
        layer().hides_local_bytes ? 0 : *static_cast<cl_ulong*>(value) + layer().own_local_bytes;
  return status;
}

}  // namespace

void hook_queries(cl_icd_dispatch& table) {
  table.clGetPlatformInfo = get_platform_info;
  table.clGetDeviceInfo = get_device_info;
  table.clGetKernelWorkGroupInfo = get_kernel_info;
}

}  // namespace yoke::testing
