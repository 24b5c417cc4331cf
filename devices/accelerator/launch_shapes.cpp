#include "accelerator/launch_shapes.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>

#include "analysis/characteristics.hpp"
#include "analysis/index_offsets.hpp"
#include "analysis/index_steps.hpp"
#include "ir/foreign.hpp"

namespace yoke::devices {
namespace {

using ir::column_dimension;

/// Sizes may be 32-bit, and NVIDIA allows 65,535 groups in the upper two dimensions.
constexpr std::int64_t most_columns = std::int64_t{1} << 30;
constexpr std::int64_t most_upper_groups = std::int64_t{1} << 15;

std::int64_t power_of_two_within(std::int64_t number) {
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(number)));
}

/// A CPU's driver runs a group as a loop, which should be long if the items are light.
std::int64_t largest_useful_group(const ir::function& kernel, bool is_cpu) {
  constexpr std::int64_t usual = 256;
  if (!is_cpu) return usual;
  const characteristics traits = ir::characterise(kernel);
  const std::int64_t useful = !traits.has_open_loop && traits.operations_per_item < 1000 ? 4096 : usual;
  return std::min(useful, largest_group_on_a_stack(kernel));
}

/// A GPU needs whole warps. On a CPU, starting a group costs as much as dozens of the lightest items.
std::int64_t smallest_useful_group(const ir::function& kernel, bool is_cpu) {
  if (!is_cpu) return 64;
  const characteristics traits = ir::characterise(kernel);
  return !traits.has_open_loop && traits.operations_per_item < 30 ? 256 : 1;
}

/// How many columns a group should span. A warp should touch whole sectors of 32 bytes, and a group's rows should find
/// in the cache what they have in common.
std::int64_t widest_useful_group(const ir::function& kernel, bool is_cpu) {
  if (kernel.rank == 1 || kernel.has_teams() || kernel.foreign) return most_columns;
  constexpr std::int64_t sector = 32;
  const std::vector<ir::index_step> along_row = ir::steps_along(kernel, column_dimension);
  const std::vector<ir::index_step> along_column = ir::steps_along(kernel, ir::row_dimension);
  const std::vector<ir::index_offset> offsets = ir::find_index_offsets(kernel);
  std::map<std::uint64_t, ir::index_offset> first_loads;  // By array.
  bool is_transposed = false;
  bool rows_share = false;
  for (ir::id at = 0; at < kernel.size(); ++at) {
    const ir::instruction& in = kernel[at];
    if (!ir::is_access(in.code) || kernel.array_of(at).is_private() || along_row[in.a] == 0) continue;
    const auto is_near = [&](ir::index_step step) {
      return step && std::abs(*step) * kernel.array_of(at).stride < sector;
    };
    is_transposed |= !is_near(along_row[in.a]) && is_near(along_column[in.a]);
    if (in.code != ir::op::load) continue;
    const ir::index_offset first = first_loads.try_emplace(in.immediate, offsets[at]).first->second;
    rows_share |= along_column[in.a] == 0 || first.formula != offsets[at].formula ||
                  std::abs(first.offset - offsets[at].offset) > sector;
  }
  if (is_transposed) return is_cpu ? 16 : 8;
  return rows_share && !is_cpu ? 64 : most_columns;
}

/// Adds the box in pieces that any device takes.
void add_commands(std::vector<launch_shape>& into, launch_shape shape, std::int64_t columns, unsigned dimension) {
  if (dimension == ir::dimensions) return into.push_back(shape);
  const std::int64_t longest =
      dimension == column_dimension ? columns : most_upper_groups * shape.group[column_dimension - dimension];
  ir::box& items = shape.items;
  for (const std::int64_t end = items.last[dimension]; items.first[dimension] < end;
       items.first[dimension] = items.last[dimension]) {
    items.last[dimension] = items.first[dimension] + std::min(longest, end - items.first[dimension]);
    add_commands(into, shape, columns, dimension + 1);
  }
}

}  // namespace

std::int64_t largest_group_on_a_stack(const ir::function& kernel) {
  constexpr std::int64_t stack_bytes = std::int64_t{512} * 1024;
  return std::max<std::int64_t>(stack_bytes / (ir::private_bytes(kernel) + 8 * std::ssize(kernel.code) + 1), 1);
}

std::int64_t slabs_per_command(const ir::foreign_kernel& kernel) {
  return kernel.rank == 1 ? std::max<std::int64_t>(most_columns / kernel.group[0], 1) : most_upper_groups;
}

bool fits_any_device(const launch_shape& shape) {
  return shape.groups(0, false) * shape.group[0] < 2 * most_columns && shape.groups(1, false) < 2 * most_upper_groups &&
         shape.groups(2, false) < 2 * most_upper_groups;
}

launch_shapes::launch_shapes(const device_info& info, const ir::function& kernel, std::int64_t largest_group)
    : is_cpu_(info.type == device_type::cpu),
      units_(std::ssize(info.units)),
      smallest_group_(smallest_useful_group(kernel, is_cpu_)),
      largest_group_(std::min(largest_group, largest_useful_group(kernel, is_cpu_))),
      widest_group_(widest_useful_group(kernel, is_cpu_)),
      team_workers_(kernel.has_teams() ? largest_group : 0) {
  for (std::size_t d = 0; d < std::min(largest_extents_.size(), info.largest_work_group_extents.size()); ++d)
    largest_extents_[d] = static_cast<std::int64_t>(info.largest_work_group_extents[d]);
  if (!kernel.foreign) return;
  foreign_group_ = kernel.foreign->group;
  slabs_per_command_ = slabs_per_command(*kernel.foreign);
}

// Drivers compile once more for each shape of work-group, so there are only a few, and all chunks of a launch share
// one.
ir::point launch_shapes::group_for(const ir::box& range) const {
  if (team_workers_ != 0) return {team_workers_, 1, 1};
  // Each unit needs several groups, and on a CPU so does each of many chunks.
  const auto too_few = [&](std::int64_t size) {
    return range.items() / size < units_ * (is_cpu_ && size > 16 ? 256 : 8);
  };
  std::int64_t size = 4096;
  while (size > smallest_group_ && (size > largest_group_ || too_few(size))) size /= 4;
  size = power_of_two_within(std::min(size, largest_group_));

  ir::point group{1, 1, 1};
  // A group spans short rows whole, so that neighbouring work-items go on into the next row. With 32 rows or more, its
  // warps are whole.
  const std::int64_t columns = range.extent(column_dimension);
  const bool spans_rows = columns * 32 <= std::min(largest_group_, largest_extents_[0]) && columns <= 8 &&
                          range.extent(ir::row_dimension) >= size;
  if (spans_rows) {
    group[0] = columns;
    size = std::max<std::int64_t>(size / columns, 32);
  }
  const std::int64_t widest = std::max(widest_group_, size / range.extent(ir::row_dimension));
  for (unsigned d = spans_rows ? 1 : 0; d < ir::dimensions - 1; ++d) {
    const std::int64_t extent = range.extent(column_dimension - d);
    // The widest that leaves at most a fifth of the work-items idle.
    group[d] = power_of_two_within(std::min({size, largest_extents_[d], d == 0 ? widest : size}));
    while (group[d] > 1 && (group[d] - extent % group[d]) % group[d] > extent / 4)
      group[d] = std::max<std::int64_t>(group[d] / 4, 1);
    size /= group[d];
  }
  // Chunks cut planes anywhere, so a group spans several only where they are too small to fill it.
  if (range.extent(ir::row_dimension) * range.extent(column_dimension) <= 64 && range.extent(0) >= 256)
    group[2] = power_of_two_within(std::min(size, largest_extents_[2]));
  return group;
}

grain launch_shapes::grain_for(const ir::box& range) const {
  constexpr std::int64_t items_to_hide_latency = 512;
  constexpr std::int64_t groups_to_hide_latency = 4;
  if (slabs_per_command_ != 0) return {1, units_ * (is_cpu_ ? 1 : groups_to_hide_latency)};
  const ir::point group = group_for(range);
  const std::int64_t size = group[0] * group[1] * group[2];
  const std::int64_t step = group[1] == 1 ? size : group[1] * range.extent(column_dimension);
  const std::int64_t fill = units_ * (is_cpu_ ? size : items_to_hide_latency);
  return team_workers_ == 0 ? grain{step, fill} : grain{1, std::max(fill / size, units_)};
}

std::vector<launch_shape> launch_shapes::commands_for(const ir::box& range, ir::interval positions) const {
  std::vector<launch_shape> commands;
  if (slabs_per_command_ == 0) {
    const ir::point group = group_for(range);
    const std::int64_t columns = most_columns / std::max<std::int64_t>(team_workers_, 1);
    ir::for_each_box(range, positions.first, positions.last,
                     [&](const ir::box& items) { add_commands(commands, {items, group}, columns, 0); });
    return commands;
  }
  const std::int64_t end = range.first[column_dimension] + positions.last;
  for (std::int64_t from = range.first[column_dimension] + positions.first, to = 0; from < end; from = to) {
    to = from + std::min(end - from, slabs_per_command_ - from % slabs_per_command_);
    commands.push_back({{{0, 0, from}, {1, 1, to}}, foreign_group_});
  }
  return commands;
}

}  // namespace yoke::devices
