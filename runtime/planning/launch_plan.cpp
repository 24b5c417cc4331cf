#include "planning/launch_plan.hpp"

#include <algorithm>

#include "hashing.hpp"

namespace yoke::runtime {

devices::chunk_plan plan_chunk(const launch_request& call, const memory_plan& memory,
                               const devices::launch_shapes& shapes, ir::interval items, ir::footprint regions,
                               bool has_siblings) {
  devices::chunk_plan plan{.items = items,
                           .regions = std::move(regions),
                           .commands = shapes.commands_for(call.range, items),
                           .has_siblings = has_siblings};
  plan.transfers.reserve(plan.regions.size());
  for (std::size_t alias = 0; alias < plan.regions.size(); ++alias) {
    const ir::alias_footprint& own = plan.regions[alias];
    devices::transfer_plan& transfers = plan.transfers.emplace_back(devices::plan_transfers(
        own, memory.place_of(alias, own.hull(), has_siblings), has_siblings, call.given->in_place));
    // No item writes beyond the launch's regions, which are all that is wrapped.
    if (transfers.where == devices::place::host_memory && memory.wraps_whole_launch)
      transfers.written = transfers.written & memory.aliases[alias].hull;
    plan.is_unprotected |= call.given->in_place && transfers.is_in_out;
  }
  return plan;
}

std::optional<launch_plan> plan_launch(const variant& code, const launch_request& call,
                                       std::span<const buffer_facts> buffers, const device_limits& limits,
                                       const devices::launch_shapes& shapes) {
  const ir::interval all{0, call.range.items()};
  survey data(code, call);
  memory_plan memory = plan_memory(code, call, data, buffers, limits);
  if (!memory.why_too_large.empty() || memory.most_items < all.size()) return std::nullopt;
  devices::chunk_plan chunk = plan_chunk(call, memory, shapes, all, std::move(data.whole), false);
  return launch_plan{std::move(memory), std::move(chunk)};
}

std::uint64_t plan_key(const variant& code, const launch_request& call, const device_limits& limits,
                       ir::of_arrays which) {
  std::uint64_t key = code.hash_of_accesses(call, which);
  support::mix(key, limits.budget, limits.copies, call.given->in_place, which);
  for (const detail::memory& array : call.bound.arrays)
    support::mix(key, ir::address_of(array), array.count, array.vouched_disjoint);
  return key;
}

}  // namespace yoke::runtime
