#include "opencl/opencl_driver.hpp"

#include <fmt/format.h>

#include "opencl/errors.hpp"

namespace yoke::devices::opencl {
namespace {

cl_event event_of(const fence& end) { return static_cast<cl_event>(end.command.get()); }

std::optional<cl_int> status_of(const fence& end) {
  cl_int status = CL_COMPLETE;
  const cl_int asked =
      clGetEventInfo(event_of(end), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return asked == CL_SUCCESS ? std::optional(status) : std::nullopt;
}

/// Memory that the driver allocated on the host is pinned, and stays so while it is mapped.
struct mapped_buffer {
  ~mapped_buffer() {
    if (bytes != nullptr) clEnqueueUnmapMemObject(queue(), buffer(), bytes, 0, nullptr, nullptr);
  }

  cl::CommandQueue queue;
  cl::Buffer buffer;
  void* bytes = nullptr;
};

class opencl_driver final : public driver {
 public:
  explicit opencl_driver(target device) : on_(std::move(device)) {
    on_.context = cl::Context(on_.device);
    for (cl::CommandQueue& queue : queues_) queue = {on_.context, on_.device, CL_QUEUE_PROFILING_ENABLE};
  }

  block allocate(std::uint64_t bytes) override { return make_buffer(CL_MEM_READ_WRITE, bytes, nullptr); }

  pinned_block allocate_pinned(std::size_t bytes) override {
    return translating_errors([&] {
      auto mapped = std::make_unique<mapped_buffer>();
      mapped->queue = queues_[static_cast<std::size_t>(stream::fetches)];
      mapped->buffer = {on_.context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes};
      mapped->bytes = mapped->queue.enqueueMapBuffer(mapped->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes);
      const std::span all(static_cast<std::byte*>(mapped->bytes), bytes);
      return pinned_block{{mapped.release(), [](void* own) { delete static_cast<mapped_buffer*>(own); }}, all};
    });
  }

  block wrap(std::span<std::byte> host, bool is_written) override {
    const cl_mem_flags access = is_written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
    return make_buffer(access | CL_MEM_USE_HOST_PTR, host.size(), host.data());
  }

  fence upload(stream on, const std::byte* from, const block& to, std::uint64_t offset, const copy_shape& shape,
               const fence* after) override {
    if (is_one_run(shape))
      return send(on, after, "clEnqueueWriteBuffer", clEnqueueWriteBuffer, memory_of(to), cl_bool{CL_FALSE}, offset,
                  shape.run, from);
    return send_rectangle(on, after, "clEnqueueWriteBufferRect", clEnqueueWriteBufferRect, to, offset, shape, from);
  }

  fence download(stream on, const block& from, std::uint64_t offset, std::byte* to, const copy_shape& shape,
                 const fence* after) override {
    if (is_one_run(shape))
      return send(on, after, "clEnqueueReadBuffer", clEnqueueReadBuffer, memory_of(from), cl_bool{CL_FALSE}, offset,
                  shape.run, to);
    return send_rectangle(on, after, "clEnqueueReadBufferRect", clEnqueueReadBufferRect, from, offset, shape, to);
  }

  fence copy(stream on, const block& from, std::uint64_t from_offset, const block& to, std::uint64_t to_offset,
             std::uint64_t bytes, const fence* after) override {
    return send(on, after, "clEnqueueCopyBuffer", clEnqueueCopyBuffer, memory_of(from), memory_of(to), from_offset,
                to_offset, bytes);
  }

  std::unique_ptr<kernel_module> build(const ir::function& kernel, const listing_sink& listings) override {
    return translating_errors([&] { return (kernel.foreign ? build_foreign : build_traced)(on_, kernel, listings); });
  }

  fence launch(kernel_module& code, const launch_shape& shape, const ir::bindings& bound,
               std::span<const array_place> places, const fence* after) override {
    return flushed(stream::kernels, enqueue_launch({&code, shape, bound, places}, after));
  }

  // Each launch has its own event, since only that tells of its failure. But a flush is dear on a GPU.
  fence launch_first(std::span<const queued_launch> list, const fence* after, std::size_t& count) override {
    constexpr std::size_t launches_for_flush = 16;
    count = 1;
    try {
      fence sent = enqueue_launch(list[0], after);
      return list.size() % launches_for_flush == 1 ? flushed(stream::kernels, std::move(sent)) : std::move(sent);
    } catch (const driver_error&) {
      drain(stream::kernels);
      throw;
    }
  }

  bool has_ended(const fence& end) override { return status_of(end).value_or(CL_COMPLETE) <= CL_COMPLETE; }

  // An event's status is no synchronisation point, so this waits even for a command that is known to have ended.
  fence_status wait(const fence& end) override {
    cl_event event = event_of(end);
    cl_int waited = clWaitForEvents(1, &event);
    // Any other error is the call's own, and says nothing of the command.
    if (waited != CL_SUCCESS && waited != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
      waited = clWaitForEvents(1, &event);
    const std::optional<cl_int> status = status_of(end);
    if (waited == CL_SUCCESS && status.value_or(CL_COMPLETE) == CL_COMPLETE) return {fence_state::done};
    const fence_state state = status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ? fence_state::failed_unrun
                              : on_.is_nvidias                                       ? fence_state::lost
                                                                                     : fence_state::failed;
    return {state, error_of(status.value_or(0) < 0 ? *status : waited, "a command on the device")};
  }

  std::optional<command_times> times_of(const fence& end) override {
    const auto stamp = [&](cl_profiling_info which) {
      cl_ulong nanoseconds = 0;
      clGetEventProfilingInfo(event_of(end), which, sizeof nanoseconds, &nanoseconds, nullptr);
      return nanoseconds;
    };
    const cl_ulong queued = stamp(CL_PROFILING_COMMAND_QUEUED);
    const cl_ulong began = stamp(CL_PROFILING_COMMAND_START);
    const cl_ulong ended = stamp(CL_PROFILING_COMMAND_END);
    // Rusticl 22.3 gives zeros.
    if (queued == 0 || began == 0 || ended < began) return std::nullopt;
    // Some drivers take the first stamp from a clock that drifts from the device's.
    const double waited = 1e-9 * static_cast<double>(began - std::min(began, queued));
    return command_times{waited, waited + 1e-9 * static_cast<double>(ended - began)};
  }

  void drain(stream which) override { clFinish(queue_of(which)); }

 private:
  static bool is_one_run(const copy_shape& shape) { return shape.counts[0] == 1 && shape.counts[1] == 1; }

  [[nodiscard]] cl_command_queue queue_of(stream which) const { return queues_[static_cast<std::size_t>(which)](); }

  block make_buffer(cl_mem_flags flags, std::size_t bytes, void* host) const {
    cl_int status = CL_SUCCESS;
    cl_mem made = clCreateBuffer(on_.context(), flags, bytes, host, &status);
    check(status, "clCreateBuffer");
    return {{made, [](void* own) { clReleaseMemObject(static_cast<cl_mem>(own)); }}, bytes};
  }

  /// Calls one of the functions that take a queue, then `arguments`, and at last a wait list and an event.
  template <class Enqueue, class... Arguments>
  fence enqueue_on(stream on, const fence* after, const char* name, Enqueue enqueue, Arguments... arguments) const {
    const support::clock::time_point sent = support::clock::now();
    cl_event earlier = after == nullptr ? nullptr : event_of(*after);
    cl_event event = nullptr;
    check(
        enqueue(queue_of(on), arguments..., after == nullptr ? 0U : 1U, after == nullptr ? nullptr : &earlier, &event),
        name);
    return {{event, [](void* own) { clReleaseEvent(static_cast<cl_event>(own)); }}, sent};
  }

  /// The command is accepted by now. If it is not flushed it may never end, and a wait flushes too.
  [[nodiscard]] fence flushed(stream on, fence sent) const {
    cl_event event = event_of(sent);
    if (clFlush(queue_of(on)) != CL_SUCCESS) clWaitForEvents(1, &event);
    return sent;
  }

  template <class... Arguments>
  fence send(stream on, Arguments... arguments) const {
    return flushed(on, enqueue_on(on, arguments...));
  }

  [[nodiscard]] fence enqueue_launch(const queued_launch& one, const fence* after) const {
    const nd_range range = static_cast<opencl_module&>(*one.code).prepare(one.shape, one.bound, one.places);
    std::array<std::size_t, ir::dimensions> group{};
    std::ranges::copy(one.shape.group, group.begin());
    return enqueue_on(stream::kernels, after, "clEnqueueNDRangeKernel", clEnqueueNDRangeKernel, range.kernel,
                      ir::dimensions, range.offset.data(), range.items.data(), group.data());
  }

  template <class Enqueue, class Byte>
  fence send_rectangle(stream on, const fence* after, const char* name, Enqueue enqueue, const block& memory,
                       std::size_t offset, const copy_shape& shape, Byte* host) const {
    const std::array<std::size_t, 3> in_block{offset, 0, 0};
    const std::array<std::size_t, 3> in_host{};
    const std::array region{shape.run, shape.counts[0], shape.counts[1]};
    return send(on, after, name, enqueue, memory_of(memory), cl_bool{CL_FALSE}, in_block.data(), in_host.data(),
                region.data(), shape.device_strides[0], shape.device_strides[1], shape.host_strides[0],
                shape.host_strides[1], host);
  }

  target on_;
  std::array<cl::CommandQueue, stream_count> queues_;
};

}  // namespace

driver_error error_of(cl_int status, std::string_view what) {
  const bool is_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE;
  const bool is_short = is_memory || status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY;
  return driver_error(
      fmt::format("{} failed with OpenCL error {}{}", what, status, is_short ? " (out of memory or resources)" : ""),
      is_memory ? driver_error::cause::out_of_memory : driver_error::cause::other);
}

std::unique_ptr<driver> connect_to(target device) {
  return translating_errors([&] { return std::make_unique<opencl_driver>(std::move(device)); });
}

}  // namespace yoke::devices::opencl
