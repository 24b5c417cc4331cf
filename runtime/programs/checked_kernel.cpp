#include "programs/checked_kernel.hpp"

#include <algorithm>

#include "analysis/certain_faults.hpp"
#include "hashing.hpp"

namespace yoke::runtime {
namespace {

bool wants_guards(const launch_request& call) { return call.given->check_bounds || call.wanted.check; }

bool is_among(const users_checks& users, const detail::memory& array) {
  return std::ranges::find(users.in_doubt, array) != users.in_doubt.end();
}

}  // namespace

checked_kernel::checked_kernel(ir::launch_layout for_layout, ir::function lowered, std::uint64_t of_source)
    : layout(std::move(for_layout)),
      kernel_(std::move(lowered)),
      shape_(kernel_),
      deciding_slots_(ir::slots_deciding_accesses(kernel_, ir::of_arrays::all)),
      identity_(of_source) {}

// Races depend also on how the arrays of an alias set lie to each other.
std::uint64_t checked_kernel::hash_of(const launch_request& call, const users_checks* users) const {
  const auto& [values, arrays, host_share] = call.bound;
  std::uint64_t hash = support::hash_of(values.subspan(kernel_.first_size_slot),
                                        support::hash_of<ir::box>({&call.range, 1}, wants_guards(call) ? 1 : 0));
  for (const std::size_t slot : deciding_slots_) support::mix(hash, values[slot]);
  if (users != nullptr) support::mix(hash, ir::needs_long_faults(users->items.range.items()));
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    const std::int64_t distance = ir::address_of(arrays[k]) - ir::address_of(arrays[kernel_.arrays[k].alias]);
    const bool is_in_doubt = users != nullptr && is_among(*users, arrays[k]);
    if (distance != 0 || arrays[k].vouched_racy || is_in_doubt)
      support::mix(hash, k, distance, arrays[k].vouched_racy, is_in_doubt);
  }
  return hash;
}

// By instruction, the accesses that need a guard. Empty if none does.
std::vector<bool> checked_kernel::examine(const launch_request& call, const users_checks* users) const {
  std::vector<bool> needed;
  if (users != nullptr && users->in_doubt.empty()) return needed;
  const std::vector<ir::access> accesses = ir::find_accesses(kernel_, shape_, call.bound, call.range);
  if (users == nullptr) {
    const ir::analysed_launch launch{kernel_, shape_, call.bound, call.range, call.source, accesses};
    // What the items print before a fault may explain it.
    if (!call.prints || !wants_guards(call)) ir::refuse_out_of_bounds(launch);
    ir::refuse_races(launch);
    ir::refuse_races_in_phases(launch);
  }
  for (const ir::access& found : accesses) {
    const ir::array_info& array = kernel_.array_of(found.at);
    const bool is_yokes_own = array.per_member || array.is_scratch || (array.of_team && users != nullptr);
    if (found.is_inside || is_yokes_own || (!wants_guards(call) && array.assertion == nullptr)) continue;
    if (users != nullptr && !is_among(*users, call.bound.arrays[kernel_[found.at].immediate])) continue;
    needed.resize(kernel_.size());
    needed[found.at] = true;
  }
  return needed;
}

// A new variant also has the guards of those before it, and the third has all, so that few are ever compiled.
std::size_t checked_kernel::variant_guarding(std::vector<bool> needed, bool has_long_faults) {
  const std::size_t first = needed.empty() ? 0 : has_long_faults ? 4 : 1;
  const std::lock_guard lock(mutex_);
  if (needed.empty() && variants_[0].state) return 0;
  needed.resize(kernel_.size());
  for (std::size_t k = first;; ++k) {
    guarded_variant& known = variants_[k];
    if (!known.state) {
      for (ir::id at = 0; at < kernel_.size() && k == first + 2; ++at)
        needed[at] =
            ir::is_access(kernel_[at].code) && !kernel_.array_of(at).per_member && !kernel_.array_of(at).is_scratch;
      known.state =
          std::make_shared<kernel_state>(layout, ir::guard_accesses(kernel_, needed, has_long_faults), identity_);
      known.guarded = std::move(needed);
      return k;
    }
    for (ir::id at = 0; at < kernel_.size(); ++at) needed[at] = needed[at] || known.guarded[at];
    if (needed == known.guarded) return k;
  }
}

std::shared_ptr<kernel_state> checked_kernel::variant_for(const launch_request& call, const users_checks* users) {
  const std::uint64_t hash = hash_of(call, users) / most_variants;
  // A hash has a few places, so that launches that take turns do not drive each other out.
  constexpr std::size_t ways = 4;
  const std::span places = std::span(passed_).subspan(hash % (passed_.size() / ways) * ways, ways);
  std::uint64_t verdict = 0;
  for (const std::atomic<std::uint64_t>& place : places) {
    verdict = place.load(std::memory_order_acquire);
    if (verdict / most_variants == hash) break;
  }
  if (verdict / most_variants != hash) {
    const auto positions = std::max<ir::wide>(ir::wide{call.range.items()} * ir::positions_per_item(kernel_),
                                              users != nullptr ? users->items.range.items() : 0);
    verdict = hash * most_variants + variant_guarding(examine(call, users), ir::needs_long_faults(positions));
    for (std::uint64_t newer = verdict; std::atomic<std::uint64_t> & place : places)
      newer = place.exchange(newer, std::memory_order_acq_rel);
  }
  return variants_[verdict % most_variants].state;
}

}  // namespace yoke::runtime
