#include "host/simd_code.hpp"

#include <atomic>

#include "analysis/characteristics.hpp"
#include "cache.hpp"
#include "disk_cache.hpp"
#include "host/threads.hpp"
#include "ir/float_mode.hpp"

namespace yoke::devices {
namespace {

using ir::column_dimension;
using ir::row_dimension;

constexpr const char* entry_name = "yoke_kernel";

struct alignas(simd::bytes_in_a_line) scratch_line {
  std::array<std::byte, simd::bytes_in_a_line> bytes;
};

std::int64_t smallest_task_of(const ir::function& kernel, const simd::lane_plan& plan) {
  constexpr double task_nanoseconds = 4000;
  constexpr double operations_per_lane_nanosecond = 4;
  constexpr double bytes_per_nanosecond = 40;
  const characteristics traits = ir::characterise(kernel);
  if (traits.has_open_loop) return 1;
  const double nanoseconds = (traits.operations_per_item + 1) / (operations_per_lane_nanosecond * plan.tail_lanes) +
                             traits.bytes_per_item / bytes_per_nanosecond;
  return static_cast<std::int64_t>(task_nanoseconds / nanoseconds) + 1;
}

std::string object_for(const std::string& key, const ir::function& kernel, const simd::lane_plan& plan,
                       const simd::cpu_target& cpu, const listing_sink& listings, bool& from_cache) {
  if (!key.empty() && !listings) {
    std::optional<std::string> kept = support::read_cache(support::entry_kind::host_code, key);
    from_cache = kept.has_value();
    if (kept) return std::move(*kept);
  }
  const bool keeps = !key.empty() && can_keep_code();
  const ir::standard_float_mode mode;
  simd::machine_code code = simd::compile_for_cpu(entry_name, kernel, plan, cpu, static_cast<bool>(listings));
  if (listings) {
    listings("ll", code.llvm_ir);
    listings("s", code.assembly);
  }
  if (keeps) support::write_cache(support::entry_kind::host_code, key, code.object);
  return std::move(code.object);
}

}  // namespace

simd_code::simd_code(const std::string& key, const ir::function& kernel, const simd::lane_plan& plan,
                     const simd::cpu_target& cpu, const listing_sink& listings)
    : code_(object_for(key, kernel, plan, cpu, listings, from_cache_)),
      general_(code_.find<simd::entry_point>(entry_name)),
      jammed_(plan.jammed ? code_.find<simd::entry_point>(simd::jammed_name(entry_name)) : nullptr),
      lanes_(kernel.has_teams() ? 1 : plan.lanes),
      tail_lanes_(kernel.has_teams() ? 1 : plan.tail_lanes),
      tile_rows_(plan.rows),
      tile_columns_(plan.jammed_lanes),
      strip_columns_(plan.strip_columns),
      only_columns_(plan.columns.size()),
      streams_(plan.streams),
      smallest_task_(smallest_task_of(kernel, plan)),
      scratch_bytes_(simd::scratch_bytes(kernel, plan)),
      accumulators_(kernel.owns_accumulators ? accumulators_of(kernel) : std::vector<accumulator>()) {}

grain simd_code::grain_for(const ir::box& range) const {
  const std::int64_t tile = jammed_ != nullptr ? tile_rows_ : 1;
  const std::int64_t step =
      tile > 1 && range.extent(row_dimension) >= tile ? tile * range.extent(column_dimension) : lanes_;
  return {step, host_thread_count() * tail_lanes_};
}

// Tasks are whole tiles of rows if there are enough to balance, and otherwise whole vectors. With few items, keeping
// every thread busy matters more than filling the vectors.
std::int64_t simd_code::task_unit(std::int64_t columns, std::int64_t items) const {
  if (only_columns_ != 0) return only_columns_;
  const std::int64_t each = items / host_thread_count();
  for (const std::int64_t rows : {strip_columns_, tile_rows_}) {
    if (rows > 0 && columns <= each / 4 / rows) return columns * rows;
  }
  return each >= lanes_ ? lanes_ : std::clamp<std::int64_t>(each, 1, tail_lanes_);
}

void simd_code::run(const chunk& work, fallback guarded) const {
  std::optional<thread_copies> copies;
  if (!accumulators_.empty()) copies.emplace(accumulators_, work.bound);
  const std::int64_t items = work.to - work.from;
  const std::int64_t unit = task_unit(work.range.extent(column_dimension), items);
  const std::int64_t units = (items - 1) / unit + 1;
  run_on_host_threads(units, (smallest_task_ - 1) / unit + 1, [&](std::int64_t from, std::int64_t to) {
    const ir::standard_float_mode mode;
    const ir::bindings bound = copies ? copies->of_this_thread() : work.bound;
    ir::for_each_box(work.range, work.from + from * unit, to == units ? work.to : work.from + to * unit,
                     [&](const ir::box& part) { run_box(bound, part, guarded); });
    // Stores that pass the caches are not ordered with those that tell other threads of the task's end.
    if (streams_) std::atomic_thread_fence(std::memory_order_seq_cst);
  });
  if (copies) copies->merge();
}

void simd_code::run_box(const ir::bindings& bound, const ir::box& items, fallback guarded) const {
  using lines = scratch_line[];  // NOLINT(modernize-avoid-c-arrays): it need not be cleared.
  const auto scratch =
      scratch_bytes_ == 0 ? nullptr : std::make_unique_for_overwrite<lines>(scratch_bytes_ / sizeof(scratch_line));
  ir::point stopped{};
  const auto completes = [&](simd::entry_point* entry, const ir::box& part) {
    return part.items() == 0 || entry(bound.values.data(), bound.arrays.data(), &part,
                                      reinterpret_cast<std::byte*>(scratch.get()), &stopped);
  };
  const auto run_in_order = [&](const ir::box& part) {
    if (completes(general_, part)) return;
    ir::for_each_box(part, part.position_of(stopped), part.items(), [&](const ir::box& rest) { guarded(bound, rest); });
  };
  if (strip_columns_ != 0 && items.extent(row_dimension) > 1) {
    for (ir::box strip = items; strip.first[column_dimension] < items.last[column_dimension];) {
      const std::int64_t left = items.last[column_dimension] - strip.first[column_dimension];
      strip.last[column_dimension] =
          strip.first[column_dimension] + (left < 2 * strip_columns_ ? left : strip_columns_);
      run_in_order(strip);
      strip.first[column_dimension] = strip.last[column_dimension];
    }
    return;
  }
  if (jammed_ == nullptr) return run_in_order(items);
  ir::box tiles = items;
  tiles.last[row_dimension] -= items.extent(row_dimension) % tile_rows_;
  ir::box right = tiles;
  tiles.last[column_dimension] -= items.extent(column_dimension) % tile_columns_;
  right.first[column_dimension] = tiles.last[column_dimension];
  ir::box below = items;
  below.first[row_dimension] = tiles.last[row_dimension];
  if (!completes(jammed_, tiles)) {
    // Tiles run down one strip of columns after another: what is left of this strip, of this plane, and of the box.
    const auto [plane, row, column] = stopped;
    guarded(bound, {stopped, {plane + 1, tiles.last[1], column + tile_columns_}});
    guarded(bound, {{plane, tiles.first[1], column + tile_columns_}, {plane + 1, tiles.last[1], tiles.last[2]}});
    guarded(bound, {{plane + 1, tiles.first[1], tiles.first[2]}, tiles.last});
  }
  run_in_order(right);
  run_in_order(below);
}

}  // namespace yoke::devices
