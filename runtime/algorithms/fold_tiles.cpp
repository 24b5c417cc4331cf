#include "algorithms/fold_tiles.hpp"

#include "algorithms/tile_kernel.hpp"
#include "analysis/joined_rows.hpp"
#include "api/batch_queue.hpp"
#include "api/open_batches.hpp"
#include "trace/adoption.hpp"

namespace yoke::runtime {
namespace {

/// The kinds of kept kernel.
enum class fold_kernel : std::uint8_t { of_items, of_stores, of_tiles };

/// A kernel in which each item only makes its value. The loads that this depends on must not be dropped as dead.
ir::trace trace_of_items(const kept_kernel& kernel, const item_function& values, unsigned rank,
                         const ir::origin& source) {
  const auto body = [&](std::span<const detail::operand> indices) {
    for (const detail::operand& leaf : values(indices.first(rank))) {
      detail::record_condition(ir::op::if_begin, leaf);
      detail::branch_chain chain{.depth = 1};
      detail::close_chain(chain);
    }
  };
  return kernel.record(body, source);
}

std::shared_ptr<program> program_of_items(const item_function& values, const launch_request& items, ir::trace& inputs) {
  const auto declare = [&](launch_inputs& listed) {
    listed.shape(fold_kernel::of_items, items.rank);
    listed.function(values);
  };
  const kept_kernel kernel(declare);
  return kernel.find(
      inputs, [&] { return std::make_shared<program>(trace_of_items(kernel, values, items.rank, items.source)); });
}

}  // namespace

report fold_tiles(const fold_job& job, range tiles, const options& settings, detail::site where) {
  return run_now(tiles.space(), settings, where, [&](workspace& space, launch& call) {
    call.source.has_own_items = true;
    call.users_items = job.users.items.range.items();
    tile_kernel tile(job);
    const auto declare = [&](launch_inputs& inputs) {
      inputs.shape(fold_kernel::of_tiles);
      tile.declare(inputs);
    };
    const kept_kernel kernel(declare);
    const auto make = [&] {
      const ir::trace recorded = kernel.record([&](auto indices) { tile.trace(i64(indices[0]), where); }, call.source);
      if (!tile.walks_rows()) return std::make_shared<program>(recorded);
      const std::span arrays = job.values.arrays();
      const unsigned rank = job.users.items.rank;
      return std::make_shared<program>(
          recorded,
          trace_in_tiles{trace_of_items(kernel, job.values, rank, call.source), rank, job.level.tiling(),
                         arrays.size() - static_cast<std::size_t>(std::ranges::count_if(arrays, ir::is_private))});
    };
    return bind(*kernel.find(space.recorded, make), space, call, &job.users);
  });
}

void store_values(const item_function& values, const launch_request& items, const tile_values& into) {
  const ir::item_numbering numbering = ir::numbering_of(items.range);
  const unsigned rank = items.rank;
  // The position of the indices (0, 0, 0), and the steps of all but the last.
  const std::array numbers{numbering.first, numbering.row_step, numbering.plane_step};
  std::array<detail::operand, ir::dimensions> steps;
  const auto declare = [&](launch_inputs& inputs) {
    inputs.shape(fold_kernel::of_stores, rank);
    for (unsigned k = 0; k < rank; ++k) steps[k] = inputs.number(static_cast<std::int64_t>(numbers[k]));
    inputs.function(values);
    for (const detail::memory& array : into.arrays()) inputs.array(array);
  };
  const auto store = [&](std::span<const detail::operand> indices) {
    i64 position = i64(steps[0]) + i64(indices[rank - 1]);
    for (unsigned k = 1; k < rank; ++k) position += i64(steps[k]) * i64(indices[rank - 1 - k]);
    const leaves value = values(indices.first(rank));
    assign(into[position], value);
  };
  const kept_kernel kernel(declare);
  run_now({rank, items.range.first, items.range.last}, *items.given, items.source.where,
          [&](workspace& space, launch& call) {
            const auto make = [&] { return std::make_shared<program>(kernel.record(store, call.source)); };
            return bind(*kernel.find(space.recorded, make), space, call);
          });
}

ir::named_items examine_items(const item_function& values, launch& items, std::vector<detail::memory>& in_doubt) {
  const borrowed_workspace space;
  const ir::trace& inputs = space->recorded;
  const std::shared_ptr<program> code = program_of_items(values, items, space->recorded);
  const std::shared_ptr<kernel_state> guarded = bind(*code, *space, items);
  items.bound = {};
  if (guarded->kernel.guards) {
    for (const ir::instruction& access : guarded->kernel.guards->accesses)
      in_doubt.push_back(inputs.arrays[access.immediate]);
  }
  if (items.rank == 1 || !in_doubt.empty()) return {items.range, items.rank};
  const std::shared_ptr<checked_kernel> whole = code->kernel_for(inputs.values, space->layout, items.source);
  return {ir::with_rows_joined(whole->unguarded(), inputs.values, items.range), items.rank};
}

void fold_with_batch(item_function& values, launch& items, support::function_ref<void()> fold) {
  batch_queue* const batch = own_batch();
  if (batch == nullptr || !batch->ends_in_chain_over(items.range)) return fold();
  const borrowed_workspace space;
  launch alone = items;
  const std::shared_ptr<program> of_items = program_of_items(values, alone, space->recorded);
  const std::shared_ptr<kernel_state> code = bind(*of_items, *space, alone);
  const std::shared_ptr<checked_kernel> whole = of_items->kernel_for(alone.bound.values, space->layout, alone.source);
  const auto fold_fused = [&](ir::trace fused, std::uint64_t identity) {
    values.replace_trace(std::move(fused), identity);
    fold();
  };
  if (!batch->fuse_into_fold({values.recorded(), alone, *whole, *code}, fold_fused)) fold();
}

}  // namespace yoke::runtime
