// A device's type and memory: limits that are enforced, and new blocks that are full of rubbish.

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "layer/driver.hpp"

namespace yoke::testing {
namespace {

struct block {
  cl_context context;
  std::size_t bytes;
  int references = 1;
};

struct ledger {
  std::mutex mutex;
  std::map<cl_mem, block> blocks;
};

ledger& the_ledger() {
  static auto* const only = new ledger;
  return *only;
}

cl_int get_device_info(cl_device_id device, cl_device_info what, size_t size, void* value, size_t* size_ret) {
  const cl_int status = driver().clGetDeviceInfo(device, what, size, value, size_ret);
  if (status != CL_SUCCESS || value == nullptr) return status;
  const auto answer = [&](auto instead) { std::memcpy(value, &instead, sizeof instead); };
  if (what == CL_DEVICE_TYPE && layer().poses_as_gpu) answer(cl_device_type{CL_DEVICE_TYPE_GPU});
  if (what == CL_DEVICE_HOST_UNIFIED_MEMORY && layer().poses_as_gpu) answer(cl_bool{CL_FALSE});
  if (what == CL_DEVICE_GLOBAL_MEM_SIZE && layer().memory_bytes > 0) answer(layer().memory_bytes);
  if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE && layer().memory_bytes > 0) answer(layer().largest_allocation);
  return status;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* status) {
  const std::lock_guard lock(the_ledger().mutex);
  std::uint64_t total = bytes;
  for (const auto& [handle, other] : the_ledger().blocks) total += other.context == context ? other.bytes : 0;
  if (layer().memory_bytes > 0 && (bytes > layer().largest_allocation || total > layer().memory_bytes)) {
    ++layer().allocations_refused;
    if (status != nullptr) *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  std::vector<char> rubbish(host == nullptr ? bytes : 0, 0x5a);
  cl_mem made = host == nullptr
                    ? driver().clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, bytes, rubbish.data(), status)
                    : driver().clCreateBuffer(context, flags, bytes, host, status);
  if (made != nullptr) the_ledger().blocks[made] = {context, bytes};
  layer().most_bytes_allocated = std::max<std::uint64_t>(layer().most_bytes_allocated, total);
  return made;
}

void count_reference(cl_mem memory, int change) {
  const std::lock_guard lock(the_ledger().mutex);
  int& references = the_ledger().blocks.at(memory).references;
  references += change;
  if (references == 0) the_ledger().blocks.erase(memory);
}

}  // namespace

void hook_memory(cl_icd_dispatch& table) {
  table.clGetDeviceInfo = get_device_info;
  table.clCreateBuffer = create_buffer;
  table.clRetainMemObject = [](cl_mem memory) {
    count_reference(memory, 1);
    return driver().clRetainMemObject(memory);
  };
  table.clReleaseMemObject = [](cl_mem memory) {
    count_reference(memory, -1);
    return driver().clReleaseMemObject(memory);
  };
}

}  // namespace yoke::testing
