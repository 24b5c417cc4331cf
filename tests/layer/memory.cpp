// A device's memory: limits that are enforced, and new blocks that are full of rubbish.

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "layer/driver.hpp"

namespace yoke::testing {
namespace {

struct block {
  cl_context context;
  std::size_t bytes;
  const char* wrapped;  ///< Null unless it is the host's memory.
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

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* status) {
  const std::lock_guard lock(the_ledger().mutex);
  const char* const wrapped = (flags & CL_MEM_USE_HOST_PTR) != 0 ? static_cast<const char*>(host) : nullptr;
  std::uint64_t total = bytes;
  for (const auto& [handle, other] : the_ledger().blocks) {
    if (other.context != context) continue;
    total += other.bytes;
    if (wrapped != nullptr && other.wrapped != nullptr && wrapped < other.wrapped + other.bytes &&
        other.wrapped < wrapped + bytes)
      ++layer().overlapping_wrappings;
  }
  if (wrapped != nullptr) ++layer().wrappings;
  if (layer().memory_bytes > 0 && (bytes > layer().largest_allocation || total > layer().memory_bytes)) {
    ++layer().allocations_refused;
    if (status != nullptr) *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  std::vector<char> rubbish(host == nullptr ? bytes : 0, 0x5a);
  cl_mem made = host == nullptr
                    ? driver().clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, bytes, rubbish.data(), status)
                    : driver().clCreateBuffer(context, flags, bytes, host, status);
  if (made != nullptr) the_ledger().blocks[made] = {context, bytes, wrapped};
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
