#include "opencl/opencl_device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <yoke/error.hpp>

#include "exactness.hpp"
#include "ir/float_mode.hpp"
#include "opencl/mirror.hpp"
#include "opencl/signal_guard.hpp"
#include "opencl_c/opencl_source.hpp"

namespace yoke::devices {
namespace {

using extents = std::array<std::size_t, ir::dimensions>;  // In OpenCL's order: columns first.

/// Drivers compile once more for each shape of work-group, so only a few shapes are used.
extents work_group_for(const ir::box& items, std::size_t most, const device_info& info) {
  constexpr std::int64_t enough_groups_per_unit = 8;
  const auto units = static_cast<std::int64_t>(info.units.size());
  // A CPU's driver runs a group as a loop, which should be long. A GPU needs whole warps, and several groups a unit.
  const std::size_t smallest = info.type == device_type::cpu ? 1 : 64;
  std::size_t size = info.type == device_type::cpu ? 4096 : 256;
  while (size > smallest && items.items() / static_cast<std::int64_t>(size) < enough_groups_per_unit * units) size /= 4;
  size = std::bit_floor(std::min(size, most));

  extents group{1, 1, 1};
  for (unsigned d = 0; d < ir::dimensions; ++d) {
    const auto extent = static_cast<std::size_t>(items.extent(ir::column_dimension - d));
    // The widest that leaves at most a fifth of the work-items idle.
    group[d] = std::bit_floor(std::min<std::size_t>(size, info.largest_work_group_extents[d]));
    while (group[d] > 1 && (group[d] - extent % group[d]) % group[d] > extent / 4)
      group[d] = std::max<std::size_t>(group[d] / 4, 1);
    size /= group[d];
  }
  return group;
}

/// CPU drivers keep a whole work-group's private arrays on one thread's stack, and PoCL many of its values too.
std::size_t largest_group_for_stack(const ir::function& kernel, bool cpu) {
  constexpr std::size_t bytes_per_group = std::size_t{512} * 1024;
  const std::size_t values = cpu ? kernel.size() * sizeof(std::uint64_t) : 0;
  return std::max<std::size_t>(1, bytes_per_group / (static_cast<std::size_t>(ir::private_bytes(kernel)) + values + 1));
}

/// Where the source has no unguarded kernel, both are the guarded one.
struct kernel_pair {
  cl::Kernel guarded;
  cl::Kernel unguarded;
};

class opencl_executable final : public executable {
 public:
  opencl_executable(opencl_connection& link, const device_info& info, const ir::function& kernel,
                    ir::opencl_source source, kernel_pair built, std::size_t largest_group)
      : link_(link),
        info_(info),
        arrays_(kernel.arrays),
        source_(std::move(source)),
        kernels_(std::move(built)),
        largest_group_(largest_group) {}

  traffic run(const chunk& work) override {
    const std::lock_guard lock(link_.mutex);
    const signal_guard guard;
    const ir::standard_float_mode mode;  // A CPU's driver may run the kernel on this thread.
    // The mirrors outlive every copy that the queue may still have to make.
    std::vector<mirror> mirrors;
    try {
      traffic moved;
      mirrors.reserve(source_.groups.size());
      for (const std::uint32_t group : source_.groups) mirrors.emplace_back((*work.regions)[group], work.has_siblings);
      assign_buffers(link_.context, link_.spare_buffers, mirrors, info_.memory_bytes);
      for (mirror& m : mirrors) moved.to_device += m.upload(link_.queue);
      ir::for_each_box(work.range, work.from, work.to,
                       [&](const ir::box& items) { enqueue(work.bound, mirrors, items, 0); });
      for (mirror& m : mirrors) moved.from_device += m.download(link_.queue);
      link_.queue.finish();
      for (const mirror& m : mirrors) m.deliver();
      return moved;
    } catch (const cl::Error& failure) {
      clFinish(link_.queue());
      link_.spare_buffers.clear();
      throw device_error(explain(failure));
    }
  }

 private:
  void set_arguments(cl::Kernel& kernel, const ir::bindings& bound, const std::vector<mirror>& mirrors,
                     const ir::box& items) {
    std::vector<cl_long> words;
    for (unsigned d = 0; d < ir::dimensions; ++d) words.insert(words.end(), {items.first[d], items.extent(d)});
    for (const std::uint32_t array : source_.arrays) {
      const auto group = std::find(source_.groups.begin(), source_.groups.end(), arrays_[array].group);
      words.push_back(ir::address_of(bound.arrays[array]) -
                      mirrors[static_cast<std::size_t>(group - source_.groups.begin())].origin());
    }
    for (const std::uint32_t slot : source_.slots) words.push_back(static_cast<cl_long>(bound.values[slot]));

    cl_uint position = 0;
    for (const mirror& m : mirrors) kernel.setArg(position++, m.buffer);
    if (source_.packed) {
      packed_words_ = cl::Buffer(link_.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, words.size() * sizeof(cl_long),
                                 words.data());
      kernel.setArg(position, packed_words_);
    } else {
      for (const cl_long word : words) kernel.setArg(position++, word);
    }
  }

  /// Launches the box in pieces that any device takes: sizes may be 32-bit, and NVIDIA allows 65,535 groups in the
  /// upper two dimensions.
  void enqueue(const ir::bindings& bound, const std::vector<mirror>& mirrors, ir::box items, unsigned dimension) {
    if (dimension < ir::dimensions) {
      const std::int64_t longest = dimension == ir::column_dimension ? std::int64_t{1} << 30 : std::int64_t{1} << 15;
      for (const std::int64_t end = items.last[dimension]; items.first[dimension] < end;
           items.first[dimension] = items.last[dimension]) {
        items.last[dimension] = items.first[dimension] + std::min(longest, end - items.first[dimension]);
        enqueue(bound, mirrors, items, dimension + 1);
      }
      return;
    }
    const extents group = work_group_for(items, largest_group_, info_);
    const auto rounded = [&](unsigned d) {
      return (static_cast<std::size_t>(items.extent(ir::column_dimension - d)) + group[d] - 1) / group[d] * group[d];
    };
    const bool whole = rounded(0) * rounded(1) * rounded(2) == static_cast<std::size_t>(items.items());
    cl::Kernel& kernel = whole ? kernels_.unguarded : kernels_.guarded;
    set_arguments(kernel, bound, mirrors, items);
    link_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, {rounded(0), rounded(1), rounded(2)},
                                     {group[0], group[1], group[2]});
  }

  opencl_connection& link_;
  const device_info& info_;
  const std::vector<ir::array_info> arrays_;
  const ir::opencl_source source_;
  kernel_pair kernels_;
  cl::Buffer packed_words_;
  const std::size_t largest_group_;
};

}  // namespace

std::string explain(const cl::Error& failure) {
  const cl_int code = failure.err();
  const bool memory =
      code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY;
  return fmt::format("{} failed with OpenCL error {}{}", failure.what(), code,
                     memory ? " (out of memory or resources)" : "");
}

opencl_connection& opencl_device::connection() {
  const std::lock_guard lock(connecting_);
  if (!connection_) connection_ = std::make_unique<opencl_connection>(handle_);
  return *connection_;
}

const std::string& opencl_device::why_inexact() {
  std::call_once(probed_, [&] { why_inexact_ = cached_exactness_probe(*this); });
  return why_inexact_;
}

std::string opencl_device::why_too_large(const ir::footprint& regions) {
  std::uint64_t total = 0;
  for (const ir::group_footprint& group : regions) {
    const std::uint64_t bytes = mirror(group, false).size();
    if (bytes > info_.largest_allocation) {
      return fmt::format("its chunk spans {} bytes of one array, and it allocates at most {}", bytes,
                         info_.largest_allocation);
    }
    total += bytes;
  }
  return total > info_.memory_bytes ? fmt::format("its chunk needs {} bytes, and it has {}", total, info_.memory_bytes)
                                    : "";
}

std::unique_ptr<executable> opencl_device::compile(const ir::function& kernel, const listing_sink& listings) {
  const bool cpu = info_.type == device_type::cpu;
  ir::opencl_source source = ir::to_opencl(kernel, cpu);
  if (listings) listings("cl", source.text);
  const signal_guard guard;
  const ir::standard_float_mode mode;
  try {
    // Asking for correct rounding is an error on a device that does not declare it.
    const bool rounds = (handle_.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    const cl::Program program(connection().context, source.text);
    program.build({handle_}, rounds ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt" : "-cl-std=CL1.2 -w");
    kernel_pair built{{program, ir::guarded_kernel}, {program, cpu ? ir::unguarded_kernel : ir::guarded_kernel}};
    const std::size_t largest_group = std::min({built.guarded.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(handle_),
                                                built.unguarded.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(handle_),
                                                largest_group_for_stack(kernel, cpu)});
    return std::make_unique<opencl_executable>(connection(), info_, kernel, std::move(source), std::move(built),
                                               largest_group);
  } catch (const cl::BuildError& failure) {
    const cl::BuildLogType logs = failure.getBuildLog();
    throw device_error(explain(failure) + (logs.empty() ? "" : ":\n" + logs.front().second));
  } catch (const cl::Error& failure) {
    throw device_error(explain(failure));
  }
}

}  // namespace yoke::devices
