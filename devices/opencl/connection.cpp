#include "opencl/connection.hpp"

#include <algorithm>

#include "opencl/completion.hpp"

namespace yoke::devices {
namespace {

/// The best of a few trips of `bytes` up to the device and back.
double round_trip_seconds(const connection& link, std::size_t bytes, std::byte* host) {
  constexpr int tries = 3;
  const cl::Buffer buffer(link.context, CL_MEM_READ_WRITE, bytes + line_bytes);
  double best = std::numeric_limits<double>::infinity();
  for (int k = 0; k < tries; ++k) {
    const clock::time_point began = clock::now();
    completion trip;
    link.uploads.enqueueWriteBuffer(buffer, CL_FALSE, 0, bytes, host, nullptr, trip.next());
    trip.close_stage(link.uploads);
    const std::vector<cl::Event> uploaded = trip.latest();
    link.kernels.enqueueCopyBuffer(buffer, buffer, 0, bytes, line_bytes, &uploaded, trip.next());
    trip.close_stage(link.kernels);
    const std::vector<cl::Event> computed = trip.latest();
    link.downloads.enqueueReadBuffer(buffer, CL_FALSE, 0, bytes, host, &computed, trip.next());
    trip.close_stage(link.downloads);
    trip.wait();
    best = std::min(best, seconds_between(began, clock::now()));
  }
  return best;
}

/// OpenCL lets a driver keep a copy of memory that it was told to use. One that does not shows a write of the host's
/// that it was not told of, and its own result before it is asked for it.
bool works_in_place(const connection& link, std::byte* page) {
  const cl::Buffer buffer(link.context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, 2 * line_bytes, page);
  for (const std::byte mark : {std::byte{1}, std::byte{2}}) {
    page[0] = mark;
    link.kernels.enqueueCopyBuffer(buffer, buffer, 0, line_bytes, line_bytes);
    link.kernels.finish();
    if (page[line_bytes] != mark) return false;
  }
  return true;
}

}  // namespace

connection::connection(const cl::Device& device, const device_info& info)
    : context(device),
      uploads(context, device),
      kernels(context, device),
      downloads(context, device),
      fetches(context, device),
      memory(*this, info.memory_bytes, info.largest_allocation),
      is_coherent(info.shares_host_cores) {
  const std::size_t bytes = std::clamp<std::size_t>(memory.largest / 2, page_bytes, std::size_t{4} << 20);
  std::vector<std::byte> scratch(bytes + page_bytes);
  std::byte* page = scratch.data() + (page_bytes - reinterpret_cast<std::intptr_t>(scratch.data()) % page_bytes);
  try {
    link_figures& found = memory.figures;
    found.shares_host_memory =
        device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() == CL_TRUE && works_in_place(*this, page);
    found.launch_seconds = round_trip_seconds(*this, line_bytes, page);
    const double trip = round_trip_seconds(*this, bytes, page);
    found.byte_seconds = std::max(trip - found.launch_seconds, trip / 4) / static_cast<double>(2 * bytes);
  } catch (const cl::Error&) {
    drain();
    throw;
  }
}

void connection::drain() const {
  for (const cl::CommandQueue* queue : {&uploads, &kernels, &downloads}) clFlush((*queue)());
  for (const cl::CommandQueue* queue : {&uploads, &kernels, &downloads}) clFinish((*queue)());
}

}  // namespace yoke::devices
