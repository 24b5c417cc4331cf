#include "accelerator/chunk_plan.hpp"

#include <algorithm>

namespace yoke::devices {
namespace {

using ir::strided_set;

strided_set interval_around(const strided_set& set) { return {set.first, set.extent()}; }

void plan_window(transfer_plan& plan, const ir::alias_footprint& regions, bool has_siblings, bool in_place) {
  // Every element must be as aligned on the device as on the host. Starting no lower than that keeps an ordinary array
  // at the start of the block, where accesses coalesce.
  constexpr std::int64_t alignment = 8;
  plan.window.first = plan.hull.first / alignment * alignment;
  plan.window.last = std::max(plan.hull.last, plan.window.first + alignment);

  if (!regions.writes.empty() && regions.accumulates != ir::op::nothing) {
    const strided_set all{plan.hull.first, plan.hull.size()};
    plan.how = delivery::accumulate;
    plan.accumulates = regions.accumulates;
    plan.downloads.push_back({all, all});
  } else if (!regions.writes.empty() && regions.vouched && has_siblings) {
    plan.how = delivery::merge_changes;
    plan.uploads = ir::coarsened(regions.reads);
    ir::region intervals;
    std::ranges::transform(regions.writes, std::back_inserter(intervals), interval_around);
    for (const strided_set& set : ir::merged(std::move(intervals))) plan.downloads.push_back({set, set});
  } else {
    plan.uploads = regions.inputs();
    for (const strided_set& set : regions.writes) {
      const bool is_fine = ir::is_fine_grained(set);
      const bool may_spoil = (in_place || !plan.is_in_out) && ir::covers(regions.overwritten, set);
      plan.downloads.push_back({set, is_fine ? interval_around(set) : set, may_spoil && !is_fine});
    }
  }
}

}  // namespace

ir::interval_set needed_by(const ir::alias_footprint& regions) {
  ir::interval_set needed = ir::intervals_around(regions.writes);
  if (!needed.empty()) needed -= ir::intervals_within(regions.overwritten);
  return needed |= ir::intervals_around(regions.reads);
}

transfer_plan plan_transfers(const ir::alias_footprint& regions, place where, bool has_siblings, bool in_place) {
  transfer_plan plan{.where = where,
                     .hull = regions.hull(),
                     .needed = needed_by(regions),
                     .written = ir::intervals_around(regions.writes),
                     .is_in_out = ir::may_overlap(regions.reads, regions.writes)};
  // A kernel needs a block even for an array that this chunk does not touch.
  if (where == place::host_memory && plan.hull.size() == 0) plan.where = place::window;
  if (plan.where == place::window) plan_window(plan, regions, has_siblings, in_place);
  return plan;
}

}  // namespace yoke::devices
