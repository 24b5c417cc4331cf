#include "planning/sequence_plan.hpp"

#include <algorithm>
#include <set>

namespace yoke::runtime {
namespace {

ir::footprint regions_of_member(const sequence_member& member) {
  const variant& code = *member.code;
  ir::footprint regions = code.footprint(*member.call, 0, member.call->range.items());
  for (std::size_t k = 0; member.has_whole_inputs && k < regions.size(); ++k) {
    const detail::memory& array = member.call->bound.arrays[k];
    if (code.written[k] || array.count == 0) continue;
    regions[code.kernel.arrays[k].alias].reads.push_back({ir::address_of(array), ir::extent_of(array)});
  }
  return regions;
}

/// What the launches do with one slot.
struct slot_use {
  ir::interval_set needed;  ///< Without what an earlier launch has written.
  ir::interval_set written;
  ir::alias_footprint latest;
};

std::vector<slot_use> find_uses(std::span<const sequence_member> members, std::span<const std::size_t> slot_of_alias,
                                std::size_t slots) {
  std::vector<slot_use> uses(slots);
  std::set<std::uint64_t> seen;
  for (const sequence_member& member : members) {
    const auto which = member.has_whole_inputs ? ir::of_arrays::written : ir::of_arrays::all;
    // A launch that is repeated adds nothing.
    if (!seen.insert(plan_key(*member.code, *member.call, {}, which)).second) continue;
    ir::footprint own = regions_of_member(member);
    const std::span own_slots = slot_of_alias.subspan(member.first_alias, own.size());
    for (std::size_t alias = 0; alias < own.size(); ++alias) {
      if (own_slots[alias] == no_slot) continue;
      slot_use& use = uses[own_slots[alias]];
      use.needed |= devices::needed_by(own[alias]) - use.written;
    }
    for (std::size_t alias = 0; alias < own.size(); ++alias) {
      if (own_slots[alias] == no_slot) continue;
      slot_use& use = uses[own_slots[alias]];
      use.written |= ir::intervals_around(own[alias].writes);
      use.latest = std::move(own[alias]);
    }
  }
  return uses;
}

ir::region region_of(const ir::interval_set& bytes) {
  ir::region sets;
  for (const ir::interval& part : bytes) sets.push_back({part.first, part.size()});
  return sets;
}

/// What a launch leaves as it was among its writes is `needed`, and so counts as read: another may spoil it.
ir::alias_footprint regions_of_slot(const slot_use& use, bool is_buffer) {
  if (!is_buffer && !use.written.empty()) return use.latest;
  ir::alias_footprint regions;
  regions.reads = region_of(use.needed);
  regions.overwritten = regions.writes = region_of(use.written);
  return regions;
}

}  // namespace

std::vector<ir::interval_set> written_by_sequence(std::span<const sequence_member> members,
                                                  std::span<const std::size_t> slot_of_alias, std::size_t slots) {
  std::vector<ir::interval_set> written;
  for (slot_use& use : find_uses(members, slot_of_alias, slots)) written.push_back(std::move(use.written));
  return written;
}

std::optional<launch_plan> plan_sequence(std::span<const sequence_member> members,
                                         std::span<const std::size_t> slot_of_alias,
                                         std::span<const buffer_facts> buffers, const device_limits& limits) {
  ir::footprint regions;
  std::vector<slot_use> uses = find_uses(members, slot_of_alias, buffers.size());
  for (const slot_use& use : uses) regions.push_back(regions_of_slot(use, buffers[regions.size()].bytes.size() > 0));
  survey data(std::move(regions));
  std::optional<memory_plan> memory = plan_memory_at_once(data, buffers, limits);
  if (!memory) return std::nullopt;

  devices::chunk_plan chunk{{0, members[0].call->range.items()}, std::move(data.whole)};
  for (std::size_t slot = 0; slot < chunk.regions.size(); ++slot) {
    const ir::interval hull = chunk.regions[slot].hull();
    const devices::place where = memory->place_of(slot, hull, false);
    if (where == devices::place::window && hull.size() > 0 && buffers[slot].bytes.size() > 0) return std::nullopt;
    devices::transfer_plan& own =
        chunk.transfers.emplace_back(devices::plan_transfers(chunk.regions[slot], where, false, false));
    if (buffers[slot].bytes.size() == 0) continue;
    // The regions' own intervals may join across gaps, which no launch has declared.
    own.needed = std::move(uses[slot].needed);
    own.written = std::move(uses[slot].written);
  }
  for (const sequence_member& member : members) {
    const auto commands = member.shapes->commands_for(member.call->range, {0, member.call->range.items()});
    if (commands.size() != 1) return std::nullopt;
    chunk.commands.push_back(commands[0]);
  }
  return launch_plan{std::move(*memory), std::move(chunk)};
}

}  // namespace yoke::runtime
