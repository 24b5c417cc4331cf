// A few items are rehearsed: the range's corners, its first items, and those at which an access is likely to reach
// furthest. Once one is out of bounds, bisection with find_accesses passes over the items that are proved right.

#include "analysis/certain_faults.hpp"

#include <algorithm>
#include <set>

#include "analysis/rehearsal.hpp"

namespace yoke::ir {
namespace {

/// One of the accesses that is certain to be outside, also in a loop's late passes, which no rehearsal reaches.
std::optional<fault> certain_among(std::span<const access> accesses, const analysed_launch& launch) {
  for (const access& found : accesses) {
    const instruction& in = launch.kernel[found.at];
    const auto at = [&](wide element, const point& item) {
      return fault{in, static_cast<std::int64_t>(element), {}, item, launch.kernel.rank};
    };
    if (found.certain && found.bounds.low < 0) return at(found.bounds.low, found.lowest_item);
    if (found.certain && found.bounds.high >= count_of(launch.kernel, launch.bound, in.immediate))
      return at(found.bounds.high, found.highest_item);
  }
  return std::nullopt;
}

std::set<std::int64_t> suspect_positions(const analysed_launch& launch) {
  constexpr std::int64_t first_items = 4;
  constexpr std::size_t most_positions = 24;
  const box& items = launch.items;
  std::set<std::int64_t> positions;
  for (std::int64_t k = 0; k < std::min(first_items, items.items()); ++k)
    positions.insert({k, items.items() - 1 - k / 2});
  for (unsigned corner = 0; corner < 1U << dimensions; ++corner) {
    point item = items.first;
    for (unsigned d = 0; d < dimensions; ++d) item[d] += (corner >> d & 1) * (items.extent(d) - 1);
    positions.insert(items.position_of(item));
  }
  for (const access& found : launch.accesses) {
    if (!found.is_inside && positions.size() < most_positions)
      positions.insert({items.position_of(found.lowest_item), items.position_of(found.highest_item)});
  }
  return positions;
}

/// The first position at which the access of `known` is not proved to be inside.
std::int64_t first_in_doubt(const analysed_launch& launch, const fault& known, std::int64_t last) {
  const auto is_in_doubt = [&](const access& found) {
    const instruction& in = launch.kernel[found.at];
    return !found.is_inside && in.immediate == known.access.immediate && in.a == known.access.a;
  };
  std::int64_t first = 0;
  while (first < last) {
    const std::int64_t middle = first + (last - first) / 2;
    bool has_doubt = false;
    for_each_box(launch.items, first, middle + 1, [&](const box& part) {
      has_doubt =
          has_doubt || std::ranges::any_of(find_accesses(launch.kernel, launch.shape, launch.bound, part), is_in_doubt);
    });
    if (has_doubt) {
      last = middle;
    } else {
      first = middle + 1;
    }
  }
  return first;
}

/// A fault of an item before that of `known`, if there is one to be found.
std::optional<fault> earlier_fault(const analysed_launch& launch, rehearsal& stage, const fault& known) {
  constexpr std::int64_t most_instructions = 10'000'000;
  const std::int64_t last = launch.items.position_of(known.item.value_or(point{}));
  if (last == 0) return std::nullopt;
  const std::int64_t first = first_in_doubt(launch, known, last);
  const std::int64_t tried =
      std::min(last - first, most_instructions / (1024 + 2 * std::int64_t{launch.kernel.size()}));
  std::vector<sure_access> unused;
  for (std::int64_t position = first; position < first + tried; ++position, unused.clear()) {
    if (std::optional<fault> found = stage.follow(launch.items.item_at(position), unused)) return found;
  }
  // Another access may go wrong sooner, or this one only in a long loop.
  std::optional<fault> found;
  for (const std::int64_t end : {std::min(first + 1, last), last}) {
    for_each_box(launch.items, 0, end, [&](const box& part) {
      if (!found) found = certain_among(find_accesses(launch.kernel, launch.shape, launch.bound, part), launch);
    });
  }
  return found ? found : stage.follow(launch.items.item_at(last - 1), unused);
}

}  // namespace

void refuse_out_of_bounds(const analysed_launch& launch) {
  constexpr int most_improvements = 64;
  if (std::ranges::all_of(launch.accesses, &access::is_inside)) return;
  rehearsal stage(launch.kernel, launch.shape, launch.bound);
  std::vector<sure_access> unused;
  std::optional<fault> lowest;
  for (const std::int64_t position : suspect_positions(launch)) {
    if (!lowest) lowest = stage.follow(launch.items.item_at(position), unused);
  }
  if (!lowest) lowest = certain_among(launch.accesses, launch);
  if (!lowest) return;
  for (int round = 0; round < most_improvements; ++round) {
    const std::optional<fault> earlier = earlier_fault(launch, stage, *lowest);
    if (!earlier) break;
    lowest = earlier;
  }
  throw_out_of_bounds(launch.kernel, launch.bound, launch.source, *lowest);
}

}  // namespace yoke::ir
