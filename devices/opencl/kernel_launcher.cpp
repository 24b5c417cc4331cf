#include "opencl/kernel_launcher.hpp"

#include <algorithm>
#include <bit>

#include "analysis/characteristics.hpp"

namespace yoke::devices {
namespace {

/// A CPU's driver runs a group as a loop, which should be long if the items are light. It keeps the whole group's
/// private arrays on one thread's stack, and PoCL many of its values too.
std::size_t largest_useful_group(const ir::function& kernel, bool cpu) {
  constexpr std::size_t bytes_per_group = std::size_t{512} * 1024;
  const characteristics traits = ir::characterise(kernel);
  const std::size_t useful = cpu && !traits.has_open_loop && traits.operations_per_item < 1000 ? 4096 : 256;
  const std::size_t values = cpu ? kernel.size() * sizeof(std::uint64_t) : 0;
  return std::clamp<std::size_t>(bytes_per_group / (static_cast<std::size_t>(ir::private_bytes(kernel)) + values + 1),
                                 1, useful);
}

/// Visits the box in pieces that any device takes: sizes may be 32-bit, and NVIDIA allows 65,535 groups in the upper
/// two dimensions.
template <class Visit>
void for_each_piece(ir::box items, unsigned dimension, const Visit& visit) {
  if (dimension == ir::dimensions) return visit(items);
  const std::int64_t longest = dimension == ir::column_dimension ? std::int64_t{1} << 30 : std::int64_t{1} << 15;
  for (const std::int64_t end = items.last[dimension]; items.first[dimension] < end;
       items.first[dimension] = items.last[dimension]) {
    items.last[dimension] = items.first[dimension] + std::min(longest, end - items.first[dimension]);
    for_each_piece(items, dimension + 1, visit);
  }
}

}  // namespace

kernel_launcher::kernel_launcher(connection& link, const cl::Device& device, const device_info& info,
                                 const ir::function& kernel, ir::opencl_source source, const cl::Program& program)
    : link_(link),
      info_(info),
      arrays_(kernel.arrays),
      team_(static_cast<std::size_t>(kernel.team)),
      source_(std::move(source)),
      guarded_(program, ir::guarded_kernel),
      unguarded_(program, info.type == device_type::cpu ? ir::unguarded_kernel : ir::guarded_kernel),
      largest_group_(std::min({guarded_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device),
                               unguarded_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device),
                               largest_useful_group(kernel, info.type == device_type::cpu)})) {}

// Drivers compile once more for each shape of work-group, so there are only a few, and all chunks of a launch share
// one.
kernel_launcher::extents kernel_launcher::work_group_for(const ir::box& range) const {
  if (team_ != 0)
    return {std::bit_floor(std::min<std::size_t>({team_, largest_group_, info_.largest_work_group_extents[0]})), 1, 1};
  const auto units = static_cast<std::int64_t>(info_.units.size());
  const bool cpu = info_.type == device_type::cpu;
  // Each unit needs several groups, and on a CPU so does each of many chunks. A GPU needs whole warps.
  const auto too_few = [&](std::size_t size) {
    return range.items() / static_cast<std::int64_t>(size) < units * (cpu && size > 16 ? 256 : 8);
  };
  std::size_t size = 4096;
  while (size > (cpu ? 1 : 64) && (size > largest_group_ || too_few(size))) size /= 4;
  size = std::bit_floor(std::min(size, largest_group_));

  extents group{1, 1, 1};
  for (unsigned d = 0; d < ir::dimensions - 1; ++d) {
    const auto extent = static_cast<std::size_t>(range.extent(ir::column_dimension - d));
    // The widest that leaves at most a fifth of the work-items idle.
    group[d] = std::bit_floor(std::min<std::size_t>(size, info_.largest_work_group_extents[d]));
    while (group[d] > 1 && (group[d] - extent % group[d]) % group[d] > extent / 4)
      group[d] = std::max<std::size_t>(group[d] / 4, 1);
    size /= group[d];
  }
  // Chunks cut planes anywhere, so a group spans several only where they are too small to fill it.
  if (range.extent(ir::row_dimension) * range.extent(ir::column_dimension) <= 64 && range.extent(0) >= 256)
    group[2] = std::bit_floor(std::min<std::size_t>(size, info_.largest_work_group_extents[2]));
  return group;
}

grain kernel_launcher::grain_for(const ir::box& range) const {
  constexpr std::int64_t items_to_hide_latency = 512;
  const extents group = work_group_for(range);
  const auto size = static_cast<std::int64_t>(group[0] * group[1] * group[2]);
  const std::int64_t step =
      group[1] == 1 ? size : static_cast<std::int64_t>(group[1]) * range.extent(ir::column_dimension);
  const std::int64_t fill = std::ssize(info_.units) * (info_.type == device_type::cpu ? size : items_to_hide_latency);
  return team_ == 0 ? grain{step, fill} : grain{1, fill / size};
}

void kernel_launcher::set_arguments(cl::Kernel& kernel, const ir::bindings& bound, std::span<const mirror> mirrors,
                                    const ir::box& items) {
  std::vector<cl_long> words;
  for (unsigned d = 0; d < ir::dimensions; ++d) words.insert(words.end(), {items.first[d], items.extent(d)});
  for (const std::uint32_t array : source_.arrays) {
    const auto group = std::find(source_.aliases.begin(), source_.aliases.end(), arrays_[array].alias);
    words.push_back(ir::address_of(bound.arrays[array]) -
                    mirrors[static_cast<std::size_t>(group - source_.aliases.begin())].origin());
  }
  for (const std::uint32_t slot : source_.slots) words.push_back(static_cast<cl_long>(bound.values[slot]));

  cl_uint position = 0;
  for (const mirror& m : mirrors) kernel.setArg(position++, m.buffer());
  if (source_.packed) {
    packed_words_ = cl::Buffer(link_.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, words.size() * sizeof(cl_long),
                               words.data());
    kernel.setArg(position, packed_words_);
  } else {
    for (const cl_long word : words) kernel.setArg(position++, word);
  }
}

void kernel_launcher::enqueue(const chunk& work, std::span<const mirror> mirrors, const std::vector<cl::Event>& after,
                              completion& commands) {
  const extents group = work_group_for(work.range);
  const auto launch = [&](const ir::box& items) {
    const auto rounded = [&](unsigned d) {
      return (static_cast<std::size_t>(items.extent(ir::column_dimension - d)) + group[d] - 1) / group[d] * group[d];
    };
    const bool whole = rounded(0) * rounded(1) * rounded(2) ==
                       static_cast<std::size_t>(items.items()) * std::max<std::size_t>(team_, 1);
    cl::Kernel& kernel = whole ? unguarded_ : guarded_;
    set_arguments(kernel, work.bound, mirrors, items);
    link_.kernels.enqueueNDRangeKernel(kernel, cl::NullRange, {rounded(0), rounded(1), rounded(2)},
                                       {group[0], group[1], group[2]}, &after, commands.next());
  };
  ir::for_each_box(work.range, work.from, work.to, [&](const ir::box& items) { for_each_piece(items, 0, launch); });
}

}  // namespace yoke::devices
