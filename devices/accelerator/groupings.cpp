#include "accelerator/groupings.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "accelerator/launch_shapes.hpp"
#include "analysis/characteristics.hpp"

namespace yoke::devices {
namespace {

using ir::tiling;

/// A group clears and merges its copy of an accumulator, so it should make several updates for each element.
constexpr std::int64_t items_per_copied_element = 4;

std::int64_t extent_along(const ir::box& items, unsigned d) { return items.extent(ir::column_dimension - d); }

/// The items of whole tiles or groups, over those of the box.
double padding_of(const ir::box& items, const ir::point& tile) {
  const launch_shape shape{items, tile};
  double padded = 1;
  for (unsigned d = 0; d < ir::dimensions; ++d) padded *= static_cast<double>(shape.groups(d, false) * tile[d]);
  return padded / static_cast<double>(items.items());
}

/// Enough for some microseconds on each unit of a GPU, and for a good part of a millisecond on a CPU's.
std::int64_t least_items_that_matter(const ir::function& kernel, std::int64_t units) {
  if (kernel.foreign || kernel.has_teams()) return std::numeric_limits<std::int64_t>::max();
  constexpr double work_for_a_unit = 1 << 20;
  constexpr double work_of_an_atomic = 200;
  constexpr double for_unknown_passes = 32;
  const characteristics traits = ir::characterise(kernel);
  const double work =
      1 + traits.operations_per_item + traits.bytes_per_item + (traits.uses_atomics ? work_of_an_atomic : 0);
  return std::llround(work_for_a_unit / work / (traits.has_open_loop ? for_unknown_passes : 1) + 16) * units;
}

std::vector<ir::point> groups_to_try(const device_info& info, unsigned rank, std::int64_t largest_group) {
  std::vector<ir::point> groups{{128, 1, 1}, {512, 1, 1}};
  if (rank > 1) groups.insert(groups.end(), {{64, 4, 1}, {32, 8, 1}, {8, 32, 1}});
  if (info.type == device_type::cpu) groups = {{64, 1, 1}, {1024, 1, 1}, {256, 4, 1}, {16, 16, 1}};
  const auto& extents = info.largest_work_group_extents;
  std::erase_if(groups, [&](const ir::point& group) {
    return group[0] * group[1] > largest_group || (rank == 1 && group[1] > 1) || extents.size() < 2 ||
           std::cmp_greater(group[0], extents[0]) || std::cmp_greater(group[1], extents[1]);
  });
  return groups;
}

}  // namespace

groupings::groupings(const device_description& device, const ir::function& kernel, std::int64_t largest_group)
    : units_(std::max<std::int64_t>(std::ssize(device.info.units), 1)),
      least_items_(least_items_that_matter(kernel, units_)) {
  const device_info& info = device.info;
  if (kernel.foreign || kernel.has_teams()) return;
  const bool is_cpu = info.type == device_type::cpu;
  other_groups_ = groups_to_try(info, kernel.rank,
                                is_cpu ? std::min(largest_group, largest_group_on_a_stack(kernel)) : largest_group);
  if (!device.traits.runs_tiles || info.largest_work_group_extents.empty()) return;
  const std::uint64_t most_workers = std::min(info.largest_work_group, info.largest_work_group_extents.front());
  tilings_ =
      ir::tilings_for(kernel, {is_cpu, static_cast<std::int64_t>(most_workers),
                               static_cast<std::int64_t>(info.local_memory_bytes), device.traits.vectorises_loops});
  for (const tiling& how : tilings_) copied_elements_.push_back(ir::copied_elements(kernel, how));
  for (std::size_t k = 0; k < kernel.arrays.size(); ++k) {
    if (kernel.arrays[k].is_accumulator() && !kernel.arrays[k].holds_faults) accumulators_.push_back(k);
  }
}

std::int64_t groupings::largest_accumulator(const ir::bindings& bound) const {
  std::int64_t most = 1;
  for (const std::size_t array : accumulators_)
    most = std::max(most, bound.arrays.empty() ? 0 : bound.arrays[array].count);
  return most;
}

ir::point groupings::tile_for(std::size_t tiling, const ir::box& items, const ir::bindings& bound) const {
  const ir::tiling& how = tilings_[tiling];
  if (how.is != tiling::kind::accumulating) return {how.extent(ir::column_dimension), how.extent(ir::row_dimension), 1};
  constexpr std::int64_t groups_for_a_unit = 8;
  const std::int64_t copied = std::min(largest_accumulator(bound), copied_elements_[tiling]);
  std::int64_t left = std::max({items.items() / (units_ * groups_for_a_unit), items_per_copied_element * copied,
                                items_per_copied_element * how.all_workers()});
  ir::point tile{};
  for (unsigned d = 0; d < ir::dimensions; left /= tile[d++])
    tile[d] = std::clamp<std::int64_t>(left, 1, extent_along(items, d));
  return tile;
}

bool groupings::suits(std::size_t grouping, const ir::box& items, const ir::bindings& bound) const {
  if (grouping == as_planned()) return true;
  if (grouping > as_planned()) return padding_of(items, other_groups_[grouping - as_planned() - 1]) <= 1.25;
  const tiling& how = tilings_[grouping];
  if (how.is == tiling::kind::accumulating) {
    const std::int64_t elements = largest_accumulator(bound);
    return elements <= 4 * copied_elements_[grouping] && items.items() >= items_per_copied_element * elements;
  }
  if (how.is_for_cpu) return items.extent(ir::column_dimension) >= how.extent(ir::column_dimension);
  return padding_of(items, tile_for(grouping, items, bound)) <= 2;
}

bool groupings::suits_well(std::size_t tiling, const ir::box& items, const ir::bindings& bound) const {
  if (tilings_[tiling].is == tiling::kind::accumulating) return largest_accumulator(bound) <= copied_elements_[tiling];
  const ir::point tile = tile_for(tiling, items, bound);
  return padding_of(items, tile) <= 1.25 && items.items() >= units_ * tile[0] * tile[1];
}

std::size_t groupings::guess(const ir::box& items, const ir::bindings& bound) const {
  std::size_t chosen = as_planned();
  for (std::size_t k = 0; k < tilings_.size(); ++k) {
    if (tilings_[k].gain == tiling::promise::may_be_faster || !suits(k, items, bound)) continue;
    if (chosen != as_planned() && tilings_[k].is != tilings_[chosen].is) break;
    chosen = k;
    if (suits_well(k, items, bound)) break;
  }
  return chosen;
}

// One trial of plain code in place of far faster tiles would cost as much as dozens of launches.
bool groupings::is_worth_trying(std::size_t grouping, const ir::box& items, const ir::bindings& bound) const {
  const std::size_t guessed = guess(items, bound);
  const bool is_far_behind = guessed < as_planned() && tilings_[guessed].gain == tiling::promise::far_faster &&
                             (grouping >= as_planned() || tilings_[grouping].is != tilings_[guessed].is);
  return !is_far_behind && suits(grouping, items, bound);
}

std::optional<launch_shape> groupings::apply(std::size_t grouping, const launch_shape& planned,
                                             const ir::bindings& bound) const {
  if (grouping == as_planned()) return planned;
  launch_shape shape{planned.items};
  if (grouping > as_planned()) {
    shape.group = other_groups_[grouping - as_planned() - 1];
  } else {
    const tiling& how = tilings_[grouping];
    shape.tile = tile_for(grouping, planned.items, bound);
    shape.group[0] = how.is_for_cpu ? 1 : how.all_workers();
    if (how.is_for_cpu && extent_along(planned.items, 0) < shape.tile[0]) return std::nullopt;
  }
  return fits_any_device(shape) ? std::optional(shape) : std::nullopt;
}

grain groupings::grain_for(const ir::box& range, grain plain) const {
  const std::size_t guessed = matters_for(range.items()) ? guess(range, {}) : as_planned();
  if (guessed == as_planned() || tilings_[guessed].is != tiling::kind::sharing) return plain;
  const ir::point tile = tile_for(guessed, range, {});
  const std::int64_t step = tile[1] == 1 ? tile[0] : tile[1] * range.extent(ir::column_dimension);
  return {tile[1] == 1 ? std::max(step, plain.step) : step, std::max(plain.fill, units_ * tile[0] * tile[1])};
}

}  // namespace yoke::devices
