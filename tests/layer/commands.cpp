// Commands that are refused, fail late or are delayed.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <mutex>
#include <set>
#include <thread>

#include "layer/driver.hpp"

namespace yoke::testing {
namespace {

/// They are never released, so that no other event gets their addresses.
struct failed_events {
  std::mutex mutex;
  std::set<cl_event> all;
};

failed_events& failures() {
  static auto* const only = new failed_events;
  return *only;
}

bool has_failed(cl_event event) {
  const std::lock_guard lock(failures().mutex);
  return failures().all.contains(event);
}

/// A command's queue, wait list and event.
struct order {
  cl_command_queue queue;
  cl_uint count;
  const cl_event* after;
  cl_event* event;

  [[nodiscard]] cl_int skip() const { return driver().clEnqueueMarkerWithWaitList(queue, count, after, event); }
};

/// Holds the queue up for the time that the bytes take, from when the command could have begun.
void delay(const order& command, std::size_t bytes) {
  const double speed = layer().link_bytes_per_second;
  if (speed == 0 || bytes == 0) return;
  cl_context context = nullptr;
  driver().clGetCommandQueueInfo(command.queue, CL_QUEUE_CONTEXT, sizeof(void*), static_cast<void*>(&context), nullptr);
  cl_event due = nullptr;
  cl_event gate = driver().clCreateUserEvent(context, nullptr);
  driver().clEnqueueMarkerWithWaitList(command.queue, command.count, command.after, &due);
  driver().clEnqueueMarkerWithWaitList(command.queue, 1, &gate, nullptr);
  std::thread([=] {
    driver().clWaitForEvents(1, &due);
    driver().clReleaseEvent(due);
    std::this_thread::sleep_for(std::chrono::duration<double>(static_cast<double>(bytes) / speed));
    driver().clSetUserEventStatus(gate, CL_COMPLETE);
    driver().clReleaseEvent(gate);
  }).detach();
}

/// `whole` enqueues the command, and `spoilt` what happens of it if it fails late.
template <class Whole, class Spoilt>
cl_int submit(const char* name, const order& command, std::size_t bytes, const Whole& whole, const Spoilt& spoilt) {
  const bool struck = strikes(name);
  if (struck && layer().kind != fault::late) return CL_OUT_OF_RESOURCES;
  const bool doomed = std::any_of(command.after, command.after + command.count, has_failed);
  if (!struck && !doomed) {
    delay(command, bytes);
    return whole();
  }
  const cl_int status = doomed ? command.skip() : spoilt();
  if (command.event == nullptr) return status;
  driver().clRetainEvent(*command.event);
  const std::lock_guard lock(failures().mutex);
  failures().all.insert(*command.event);
  return status;
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset, const size_t* items,
              const size_t* group, cl_uint count, const cl_event* after, cl_event* event) {
  // Intel's GPUs keep only 32 bits of an offset.
  std::array<std::size_t, 3> kept{};
  for (cl_uint d = 0; offset != nullptr && d < rank; ++d) kept[d] = static_cast<std::uint32_t>(offset[d]);
  const auto run = [&] {
    return driver().clEnqueueNDRangeKernel(queue, kernel, rank, kept.data(), items, group, count, after, event);
  };
  return submit("clEnqueueNDRangeKernel", {queue, count, after, event}, 0, run, run);
}

cl_int copy(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t bytes,
            cl_uint count, const cl_event* after, cl_event* event) {
  const auto run = [&](std::size_t part) {
    return driver().clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, part, count, after, event);
  };
  return submit(
      "clEnqueueCopyBuffer", {queue, count, after, event}, 0, [&] { return run(bytes); },
      [&] { return run((bytes + 1) / 2); });
}

template <auto Entry, class Host>
cl_int transfer(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset, size_t bytes, Host* host,
                cl_uint count, const cl_event* after, cl_event* event) {
  const auto run = [&](std::size_t part) {
    return (driver().*Entry)(queue, memory, blocks, offset, part, host, count, after, event);
  };
  return submit(
      std::is_const_v<Host> ? "clEnqueueWriteBuffer" : "clEnqueueReadBuffer", {queue, count, after, event}, bytes,
      [&] { return run(bytes); }, [&] { return run((bytes + 1) / 2); });
}

template <auto Entry, class Host>
cl_int transfer_box(cl_command_queue queue, cl_mem memory, cl_bool blocks, const size_t* at, const size_t* host_at,
                    const size_t* shape, size_t row, size_t plane, size_t host_row, size_t host_plane, Host* host,
                    cl_uint count, const cl_event* after, cl_event* event) {
  const auto run = [&](std::size_t rows) {
    return (driver().*Entry)(queue, memory, blocks, at, host_at, std::array{shape[0], rows, shape[2]}.data(), row,
                             plane, host_row, host_plane, host, count, after, event);
  };
  return submit(
      std::is_const_v<Host> ? "clEnqueueWriteBufferRect" : "clEnqueueReadBufferRect", {queue, count, after, event},
      shape[0] * shape[1] * shape[2], [&] { return run(shape[1]); }, [&] { return run((shape[1] + 1) / 2); });
}

cl_int get_event_info(cl_event event, cl_event_info what, size_t size, void* value, size_t* size_ret) {
  const cl_int status = driver().clGetEventInfo(event, what, size, value, size_ret);
  auto* execution = static_cast<cl_int*>(value);
  if (what == CL_EVENT_COMMAND_EXECUTION_STATUS && execution != nullptr && *execution == CL_COMPLETE &&
      has_failed(event))
    *execution = CL_OUT_OF_RESOURCES;
  return status;
}

}  // namespace

void hook_commands(cl_icd_dispatch& table) {
  table.clEnqueueNDRangeKernel = launch;
  table.clEnqueueCopyBuffer = copy;
  table.clEnqueueWriteBuffer = transfer<&cl_icd_dispatch::clEnqueueWriteBuffer, const void>;
  table.clEnqueueReadBuffer = transfer<&cl_icd_dispatch::clEnqueueReadBuffer, void>;
  table.clEnqueueWriteBufferRect = transfer_box<&cl_icd_dispatch::clEnqueueWriteBufferRect, const void>;
  table.clEnqueueReadBufferRect = transfer_box<&cl_icd_dispatch::clEnqueueReadBufferRect, void>;
  table.clGetEventInfo = get_event_info;
}

}  // namespace yoke::testing
