#include "opencl/device_memory.hpp"

#include <algorithm>
#include <bit>
#include <yoke/error.hpp>

#include "opencl/completion.hpp"
#include "opencl/connection.hpp"
#include "process_hooks.hpp"

namespace yoke::devices {

// The driver needs some of the memory itself.
device_memory::device_memory(connection& link, std::uint64_t bytes, std::uint64_t largest_allocation)
    : capacity(bytes - bytes / 8), largest(std::min(largest_allocation, capacity)), link_(link) {}

std::shared_ptr<allocation> device_memory::allocate(std::uint64_t bytes) {
  constexpr std::uint64_t slack = 8;
  const std::lock_guard lock(mutex_);
  const std::uint64_t at_most = used_bytes_ + slack * bytes <= capacity / 8 ? slack * bytes : bytes;
  auto best = spares_.end();
  for (auto spare = spares_.begin(); spare != spares_.end(); ++spare) {
    if (spare->size >= bytes && spare->size <= at_most && (best == spares_.end() || spare->size < best->size))
      best = spare;
  }
  allocation block{nullptr, bytes};
  if (best != spares_.end()) {
    block = *best;
    spares_.erase(best);
    spare_bytes_ -= block.size;
  } else {
    // Where memory is plentiful, the block also serves later chunks that are a little larger.
    block.size = std::max(bytes, std::min({std::bit_ceil(bytes), at_most, largest}));
    trim(capacity - std::min(capacity, used_bytes_ + block.size));
    cl_int status = CL_SUCCESS;
    block.handle = clCreateBuffer(link_.context(), CL_MEM_READ_WRITE, block.size, nullptr, &status);
    if (status != CL_SUCCESS) throw device_error(explain(cl::Error(status, "clCreateBuffer")));
  }
  used_bytes_ += block.size;
  return {new allocation(block), [this](const allocation* own) {
            give_back(*own);
            delete own;
          }};
}

void device_memory::give_back(allocation block) {
  const std::lock_guard lock(mutex_);
  used_bytes_ -= block.size;
  spare_bytes_ += block.size;
  spares_.push_front(block);
  if (!support::process_is_exiting()) trim(capacity / 4);
}

void device_memory::trim(std::uint64_t spare_limit) {
  constexpr std::size_t most_spares = 64;
  for (; spare_bytes_ > spare_limit || spares_.size() > most_spares; spares_.pop_back()) {
    spare_bytes_ -= spares_.back().size;
    clReleaseMemObject(spares_.back().handle);
  }
}

void device_memory::release_spares() {
  const std::lock_guard lock(mutex_);
  trim(0);
}

std::uint64_t device_memory::in_use() {
  const std::lock_guard lock(mutex_);
  return used_bytes_;
}

void device_memory::fetch(const allocation& from, std::int64_t origin, const ir::interval_set& parts) {
  if (support::process_is_exiting()) throw device_error("the process is exiting, and the driver may be gone");
  try {
    const cl::Buffer buffer(from.handle, true);
    completion copies;
    for (const ir::interval& part : parts) {
      link_.fetches.enqueueReadBuffer(buffer, CL_FALSE, static_cast<std::size_t>(part.first - origin),
                                      static_cast<std::size_t>(part.size()), ir::in_host(part.first), nullptr,
                                      copies.next());
    }
    copies.close_stage(link_.fetches);
    copies.wait();
  } catch (const cl::Error& failure) {
    clFinish(link_.fetches());
    throw device_error(explain(failure));
  }
}

}  // namespace yoke::devices
