#include "analysis/team_zeros.hpp"

#include <algorithm>
#include <map>

#include "ir/evaluate.hpp"
#include "ir/launch.hpp"

namespace yoke::ir {
namespace {

/// Each member's index in an access of a phase, if that is a short formula of the member's indices and constants.
std::optional<std::vector<std::uint64_t>> members_indices(const function& kernel, const outline& shape, id access) {
  constexpr std::size_t longest = 32;
  std::map<id, unsigned> counters;
  for (id loop = shape.loop_of(access); loop != none; loop = shape.loop_of(loop)) {
    if (kernel[loop].is_member_loop()) counters[kernel[loop].a] = kernel[loop].member_dimension();
  }
  std::map<id, std::uint64_t> values{{none, 0}};
  for (std::vector pending{kernel[access].a}; !pending.empty();) {
    const id at = pending.back();
    pending.pop_back();
    if (!values.emplace(at, 0).second) continue;
    const instruction& in = kernel[at];
    if (in.code == op::constant || (in.code == op::get && counters.contains(in.a))) continue;
    const bool is_arithmetic = is_pure(in.code) && in.a != none && in.code != op::lookup && in.code != op::column;
    if (!is_arithmetic || is_float(in.type) || values.size() > longest) return std::nullopt;
    pending.insert(pending.end(), {in.a, in.b, in.c});
  }

  std::vector<std::uint64_t> indices;
  const box team{.last = kernel.members};
  for (std::int64_t position = 0; position < team.items(); ++position) {
    const point member = team.item_at(position);
    for (auto& [at, value] : values) {
      if (at == none) break;
      const instruction& in = kernel[at];
      if (in.code == op::constant || in.code == op::get) {
        value = in.code == op::get ? static_cast<std::uint64_t>(member[counters[in.a]]) : in.immediate;
      } else {
        value = evaluate(in.code, in.type, kernel[in.a].type, values[in.a], values[in.b], values[in.c]);
      }
    }
    indices.push_back(values[kernel[access].a]);
  }
  return indices;
}

}  // namespace

bool may_see_zeros(const function& kernel, const outline& shape, std::size_t array) {
  std::vector<id> accesses;
  for (id at = 0; at < kernel.size(); ++at) {
    if (is_access(kernel[at].code) && kernel[at].immediate == array) accesses.push_back(at);
  }
  if (accesses.empty() || kernel.arrays[array].is_scratch) return false;

  // Every member makes the first access, and each other one comes only after it.
  const id first = accesses.front();
  const id phase = shape.phase_of(first);
  if (kernel[first].code != op::store || phase == none || !kernel[shape.parent(first)].is_member_loop()) return true;
  const id around = shape.parent(phase);
  if (around != none && accesses.back() > (phase < shape.middle(around) ? shape.middle(around) : shape.end(around)))
    return true;

  const auto filled = members_indices(kernel, shape, first);
  if (!filled) return true;
  std::vector<bool> is_filled(static_cast<std::size_t>(kernel.arrays[array].private_count));
  for (const std::uint64_t index : *filled) {
    if (index < is_filled.size()) is_filled[index] = true;
  }
  if (std::ranges::count(is_filled, false) == 0) return false;
  return std::ranges::any_of(accesses, [&](id at) {
    if (kernel[at].code == op::store) return false;
    const auto touched = members_indices(kernel, shape, at);
    return !touched ||
           std::ranges::any_of(*touched, [&](std::uint64_t k) { return k >= is_filled.size() || !is_filled[k]; });
  });
}

}  // namespace yoke::ir
