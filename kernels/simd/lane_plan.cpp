#include "simd/lane_plan.hpp"

#include "passes/passes.hpp"
#include "simd/cost_model.hpp"

namespace yoke::simd {

void spread_over_lanes(lane_plan& plan, const ir::function& kernel) {
  while (plan.lanes > plan.tail_lanes && kernel.members[ir::column_dimension] % plan.lanes != 0) plan.lanes /= 2;
  plan.rewritten = spread_members(kernel, {1, 1, plan.lanes});
}

lane_plan plan_lanes(const ir::function& kernel, unsigned vector_bits) {
  const std::optional<ir::function> of_worker =
      kernel.has_teams() ? std::optional(spread_members(kernel, {1, 1, 2})) : std::nullopt;
  const cost_model costs(of_worker ? *of_worker : kernel, vector_bits);
  if (kernel.has_teams() && (kernel.members[ir::column_dimension] == 1 || !costs.simd_pays()))
    return {.rewritten = spread_members(kernel, {1, 1, 1})};
  if (!costs.simd_pays()) return {.loop_lanes = costs.narrow_loops()};

  lane_plan plan{.scalar_tail = costs.is_light(), .mask_bits = costs.usual_bits()};
  plan.tail_lanes = vector_bits / plan.mask_bits;
  // A loop that carries little waits on its own results, so it gains from more in flight; one that carries much would
  // run out of registers. Long kernels are kept narrow for the sake of compile time, large arrays for the stack's, and
  // a stream for each lane for the cache's.
  const unsigned carried = costs.carried_vectors();
  unsigned registers = carried == 1 || carried == 2 ? 4 : 2;
  if (carried > 6 || kernel.size() > 2000 || private_bytes(kernel) > 1024 || costs.mostly_gathers()) registers = 1;
  // A whole team at once reads its memory in order.
  if (carried == 1 && registers == 4 && kernel.team_size() == std::int64_t{8} * plan.tail_lanes && kernel.size() < 300)
    registers = 8;
  plan.lanes = registers * plan.tail_lanes;

  if (kernel.has_teams()) {
    spread_over_lanes(plan, kernel);
  } else if (!costs.loads_to_stage().empty()) {
    plan.rewritten = stage_loads(kernel, costs.loads_to_stage());
  } else if (carried == 1 || carried == 2) {
    const unsigned rows = 4 / carried;
    plan.jammed = jam_rows(kernel, rows);
    if (plan.jammed) {
      plan.rows = rows;
      plan.jammed_lanes = 2 * plan.tail_lanes;
    }
  }
  // A few registers must be left for what a pass loads.
  const unsigned room = (vector_bits == 512 ? 32 : 16) - 4;
  if (carried > room) {
    if (auto split = split_loops(plan.rewritten ? *plan.rewritten : kernel, room)) plan.rewritten = std::move(split);
  }
  return plan;
}

}  // namespace yoke::simd
