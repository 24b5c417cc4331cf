#include "simd/lane_plan.hpp"

#include <algorithm>

#include "simd/cost_model.hpp"

namespace yoke::simd {
namespace {

/// A mask's lanes must fit the bits of an integer.
constexpr unsigned most_lanes = 64;
constexpr std::size_t most_uneven_accesses = 400;

// A loop that carries little waits on its own results, so it gains from more in flight; one that carries much would run
// out of registers. Large arrays are kept narrow for the stack's sake, and a stream for each lane for the cache's.
unsigned registers_for(const ir::function& kernel, const cost_model& costs, unsigned register_lanes) {
  const unsigned carried = costs.carried_vectors();
  if (carried > 6 || kernel.size() > longest_ordinary_kernel || private_bytes(kernel) > 1024 || costs.mostly_gathers())
    return 1;
  // A whole team at once reads its memory in order.
  if (carried == 1 && kernel.team_size() == std::int64_t{8} * register_lanes && kernel.size() < 300) return 8;
  return carried == 1 || carried == 2 ? 4 : 2;
}

void plan_rewrites(lane_plan& plan, const ir::function& kernel, const cost_model& costs, unsigned vector_bits,
                   const plan_choices& choices) {
  const unsigned carried = costs.carried_vectors();
  if (kernel.has_teams()) {
    spread_over_lanes(plan, kernel);
  } else if (!costs.loads_to_stage().empty()) {
    plan.rewritten = stage_loads(kernel, costs.loads_to_stage());
  } else if ((carried == 1 || carried == 2) && choices.rows != 1) {
    const unsigned rows = choices.rows != 0 ? choices.rows : 4 / carried;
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
}

// A vector that straddles two cache lines costs two accesses.
void plan_alignment(lane_plan& plan, const ir::function& kernel, unsigned vector_bits, bool may_stream) {
  plan.aligned = store_to_align(kernel);
  if (!plan.aligned) return;
  const unsigned vector_bytes = plan.lanes * ir::size_of(kernel.arrays[plan.aligned->array].type);
  plan.aligned->is_only_written = !read_arrays(kernel)[plan.aligned->array];
  plan.streams = may_stream && vector_bytes >= bytes_in_a_line && plan.aligned->is_only_written;
  plan.aligned->bytes = plan.streams ? bytes_in_a_line : std::min(vector_bits / 8, vector_bytes);
  plan.aligned->shortest_row = std::int64_t{plan.tail_lanes} * (is_repeatable(kernel) ? 16 : 64);
}

lane_plan plan_for(const ir::function& kernel, unsigned vector_bits, const plan_choices& choices) {
  const std::optional<ir::function> of_worker =
      kernel.has_teams() ? std::optional(spread_members(kernel, {1, 1, 2})) : std::nullopt;
  const cost_model costs(of_worker ? *of_worker : kernel, vector_bits);
  // Each uneven access takes LLVM milliseconds in SIMD code, so with hundreds that is left to the tuner.
  const bool is_quick_to_compile = costs.uneven_accesses() <= most_uneven_accesses;
  const bool is_scalar = choices.is_scalar || (choices.registers == 0 && !(costs.simd_pays() && is_quick_to_compile));
  if (kernel.has_teams() && (kernel.members[ir::column_dimension] == 1 || is_scalar))
    return {.rewritten = spread_members(kernel, {1, 1, 1})};

  lane_plan plan;
  constexpr std::int64_t strip_columns = 32;
  if (kernel.rank > 1 && !kernel.has_teams() && costs.crosses_rows() && !choices.ignores_strips)
    plan.strip_columns = strip_columns;
  if (is_scalar) {
    const bool llvm_vectorises = costs.suits_llvms_vectoriser();
    plan.loop_lanes = costs.narrow_loops();
    plan.cost = llvm_vectorises ? costs.ideal_cost() : costs.scalar_cost();
    plan.items_at_once = llvm_vectorises ? vector_bits / 8 : 1;
    return plan;
  }
  plan.scalar_tail = costs.is_light();
  plan.mask_bits = costs.usual_bits();
  plan.items_at_once = plan.tail_lanes = vector_bits / plan.mask_bits;
  plan.cost = costs.simd_cost();
  const unsigned registers = choices.registers != 0 ? choices.registers : registers_for(kernel, costs, plan.tail_lanes);
  plan.lanes = registers * plan.tail_lanes;
  plan_rewrites(plan, kernel, costs, vector_bits, choices);
  if (!kernel.has_teams() && costs.mostly_moves_data()) plan_alignment(plan, kernel, vector_bits, choices.streams);
  return plan;
}

}  // namespace

void spread_over_lanes(lane_plan& plan, const ir::function& kernel) {
  while (plan.lanes > plan.tail_lanes && kernel.members[ir::column_dimension] % plan.lanes != 0) plan.lanes /= 2;
  plan.rewritten = spread_members(kernel, {1, 1, plan.lanes});
}

std::vector<bool> read_arrays(const ir::function& kernel) {
  std::vector<bool> read(kernel.arrays.size());
  for (ir::id at = 0; at < kernel.size(); ++at) {
    if (kernel[at].code == ir::op::load || ir::is_atomic(kernel[at].code)) read[kernel.array_of(at).alias] = true;
  }
  for (std::size_t k = 0; k < read.size(); ++k) read[k] = read[kernel.arrays[k].alias];
  return read;
}

bool is_repeatable(const ir::function& kernel) {
  const std::vector<bool> read = read_arrays(kernel);
  return std::ranges::none_of(kernel.code, [&](const ir::instruction& in) {
    return ir::is_write(in.code) && !kernel.arrays[in.immediate].is_private() && read[in.immediate];
  });
}

std::optional<aligned_store> store_to_align(const ir::function& kernel) {
  const ir::uniformity lanes = find_uniformity(kernel, ir::outline(kernel), 2);
  for (ir::id at = 0; at < kernel.size(); ++at) {
    const ir::instruction& in = kernel[at];
    if (in.code != ir::op::store || kernel.array_of(at).is_private() || !lanes.shapes[in.a].linear() ||
        lanes.shapes[in.a].stride * kernel.array_of(at).spacing() != 1)
      continue;
    std::optional<ir::function> index = formula_of(kernel, in.a);
    if (!index) break;
    return aligned_store{in.immediate, std::move(*index)};
  }
  return std::nullopt;
}

lane_plan plan_lanes(const ir::function& kernel, unsigned vector_bits, const plan_choices& choices) {
  lane_plan plan = plan_for(kernel, vector_bits, choices);
  if (choices.ignores_runs || plan.jammed || kernel.size() > longest_ordinary_kernel) return plan;
  std::optional<ir::steady_runs> steady = find_steady_runs(kernel, vector_bits / 4);
  if (!steady) return plan;
  lane_plan for_runs = plan_for(steady->kernel, vector_bits, choices);
  if (for_runs.rewritten || for_runs.jammed || !for_runs.loop_lanes.empty()) return plan;
  for_runs.steady = std::move(steady);
  return for_runs;
}

double seconds_to_compile(const ir::function& kernel) {
  const auto accesses = std::ranges::count_if(kernel.code, ir::is_access, &ir::instruction::code);
  return 6e-3 + 5e-5 * kernel.size() +
         (kernel.size() > longest_ordinary_kernel ? 3e-3 : 5e-4) * static_cast<double>(accesses);
}

std::vector<plan_choices> rival_choices(const ir::function& kernel, const lane_plan& usual) {
  std::vector<plan_choices> rivals;
  if (kernel.members[ir::column_dimension] == 1) return rivals;
  if (kernel.size() > longest_ordinary_kernel) return {{.registers = usual.lanes == 1 ? 1U : 2U}};
  const unsigned registers = usual.lanes / usual.tail_lanes;
  if (usual.jammed) {
    rivals = {{.rows = usual.rows * 3 / 2}, {.rows = usual.rows / 2}};
  } else if (usual.lanes == 1) {
    rivals = {{.registers = 2}};
  } else {
    if (2 * usual.lanes <= most_lanes && private_bytes(kernel) <= 1024) rivals.push_back({.registers = 2 * registers});
    if (registers > 1) rivals.push_back({.registers = registers / 2});
    rivals.push_back({.is_scalar = true});
  }
  if (usual.steady) rivals.push_back({.ignores_runs = true});
  if (usual.strip_columns != 0) rivals.push_back({.ignores_strips = true});
  return rivals;
}

}  // namespace yoke::simd
