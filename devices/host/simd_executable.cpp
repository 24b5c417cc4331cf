#include "host/simd_executable.hpp"

#include "analysis/characteristics.hpp"
#include "cache.hpp"
#include "disk_cache.hpp"
#include "fork_gate.hpp"
#include "host/accumulators.hpp"
#include "host/host_device.hpp"
#include "host/loaded_code.hpp"
#include "host/threads.hpp"
#include "interpreter/interpreter.hpp"
#include "ir/faults.hpp"
#include "ir/float_mode.hpp"
#include "passes/passes.hpp"
#include "process_hooks.hpp"
#include "simd/module.hpp"

namespace yoke::devices {
namespace {

using ir::column_dimension;
using ir::row_dimension;

constexpr const char* entry_name = "yoke_kernel";

/// The items that are not worth handing to another thread, which costs a few microseconds.
std::int64_t smallest_task(const ir::function& kernel, const simd::lane_plan& plan) {
  constexpr double task_nanoseconds = 4000;
  constexpr double operations_per_lane_nanosecond = 4;
  constexpr double bytes_per_nanosecond = 40;
  const characteristics traits = ir::characterise(kernel);
  if (traits.has_open_loop) return 1;
  const double nanoseconds = (traits.operations_per_item + 1) / (operations_per_lane_nanosecond * plan.tail_lanes) +
                             traits.bytes_per_item / bytes_per_nanosecond;
  return static_cast<std::int64_t>(task_nanoseconds / nanoseconds) + 1;
}

class simd_executable;
std::unique_ptr<simd_executable> load_or_compile_as_is(const ir::function& kernel, const listing_sink& listings);

class simd_executable final : public executable {
 public:
  simd_executable(const std::string& object, const ir::function& kernel, const simd::lane_plan& plan)
      : code_(object),
        general_(code_.find<simd::entry_point>(entry_name)),
        jammed_(plan.jammed ? code_.find<simd::entry_point>(simd::jammed_name(entry_name)) : nullptr),
        lanes_(kernel.has_teams() ? 1 : plan.lanes),
        tail_lanes_(kernel.has_teams() ? 1 : plan.tail_lanes),
        tile_rows_(plan.rows),
        tile_columns_(plan.jammed_lanes),
        smallest_task_(smallest_task(kernel, plan)),
        scratch_bytes_(simd::scratch_bytes(kernel, plan)),
        accumulators_(kernel.owns_accumulators ? accumulators_of(kernel) : std::vector<accumulator>()) {}

  [[nodiscard]] grain grain_for(const ir::box& range) const override {
    const std::int64_t tile = jammed_ != nullptr ? tile_rows_ : 1;
    const std::int64_t step =
        tile > 1 && range.extent(row_dimension) >= tile ? tile * range.extent(column_dimension) : lanes_;
    return {step, host_thread_count() * tail_lanes_};
  }

  void run(const chunk& work) override {
    if (accumulators_.empty()) return run_tasks(work, [&] { return work.bound; });
    thread_copies copies(accumulators_, work.bound);
    run_tasks(work, [&] { return copies.of_this_thread(); });
    copies.merge();
  }

  /// For hasty code: the kernel with its full guards, for the items at which this gives up.
  std::optional<ir::function> guarded;

 private:
  struct alignas(64) scratch_line {
    std::array<std::byte, 64> bytes;
  };

  template <class Bind>
  void run_tasks(const chunk& work, const Bind& bindings_of_task) const {
    const std::int64_t items = work.to - work.from;
    const std::int64_t unit = task_unit(work.range.extent(column_dimension), items);
    const std::int64_t units = (items - 1) / unit + 1;
    run_on_host_threads(units, (smallest_task_ - 1) / unit + 1, [&](std::int64_t from, std::int64_t to) {
      const ir::standard_float_mode mode;
      const ir::bindings bound = bindings_of_task();
      ir::for_each_box(work.range, work.from + from * unit, to == units ? work.to : work.from + to * unit,
                       [&](const ir::box& part) { run_box(bound, part); });
    });
  }

  /// Tasks are whole tiles of rows if there are enough to balance, and otherwise whole vectors. With few items, keeping
  /// every thread busy matters more than filling the vectors.
  [[nodiscard]] std::int64_t task_unit(std::int64_t columns, std::int64_t items) const {
    const std::int64_t each = items / host_thread_count();
    if (columns <= each / 4 / tile_rows_) return columns * tile_rows_;
    return each >= lanes_ ? lanes_ : std::clamp<std::int64_t>(each, 1, tail_lanes_);
  }

  void run_box(const ir::bindings& bound, const ir::box& items) const {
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
      ir::for_each_box(part, part.position_of(stopped), part.items(),
                       [&](const ir::box& rest) { run_guarded(bound, rest); });
    };
    if (jammed_ == nullptr) return run_in_order(items);
    ir::box tiles = items;
    tiles.last[row_dimension] -= items.extent(row_dimension) % tile_rows_;
    ir::box right = tiles;
    tiles.last[column_dimension] -= items.extent(column_dimension) % tile_columns_;
    right.first[column_dimension] = tiles.last[column_dimension];
    ir::box below = items;
    below.first[row_dimension] = tiles.last[row_dimension];
    if (!completes(jammed_, tiles)) run_tiles_guarded(bound, tiles, stopped);
    run_in_order(right);
    run_in_order(below);
  }

  /// Tiles run down one strip of columns after another: what is left of this strip, of this plane, and of the box.
  void run_tiles_guarded(const ir::bindings& bound, const ir::box& tiles, const ir::point& from) const {
    const auto [plane, row, column] = from;
    run_guarded(bound, {from, {plane + 1, tiles.last[1], column + tile_columns_}});
    run_guarded(bound, {{plane, tiles.first[1], column + tile_columns_}, {plane + 1, tiles.last[1], tiles.last[2]}});
    run_guarded(bound, {{plane + 1, tiles.first[1], tiles.first[2]}, tiles.last});
  }

  /// That code is compiled at the first fault, which most programs never have.
  void run_guarded(const ir::bindings& bound, const ir::box& items) const {
    if (items.items() == 0 || !guarded) return;
    if (support::process_is_exiting()) return ir::interpret(*guarded, bound, items, {}, ir::races::ignore);
    {
      const std::lock_guard lock(compiling_);
      if (!guarded_code_) guarded_code_ = load_or_compile_as_is(*guarded, {});
    }
    guarded_code_->run_box(bound, items);
  }

  loaded_code code_;
  simd::entry_point* general_;
  simd::entry_point* jammed_;
  std::int64_t lanes_;  ///< The items in a vector.
  std::int64_t tail_lanes_;
  std::int64_t tile_rows_;
  std::int64_t tile_columns_;
  std::int64_t smallest_task_;
  std::size_t scratch_bytes_;
  std::vector<accumulator> accumulators_;  ///< Those of which the code expects a copy of its own.
  mutable support::mutex compiling_;
  mutable std::unique_ptr<simd_executable> guarded_code_;
};

std::string make_object(const ir::function& kernel, const simd::lane_plan& plan, const simd::cpu_target& cpu,
                        const listing_sink& listings) {
  const ir::standard_float_mode mode;
  simd::machine_code code = simd::compile_for_cpu(entry_name, kernel, plan, cpu, static_cast<bool>(listings));
  if (listings) {
    listings("ll", code.llvm_ir);
    listings("s", code.assembly);
  }
  return std::move(code.object);
}

std::unique_ptr<simd_executable> load_or_compile_as_is(const ir::function& kernel, const listing_sink& listings) {
  const ir::function legal = ir::prepare_for_host(kernel);
  const simd::lane_plan plan = simd::plan_lanes(legal, simd::this_cpu().vector_bits);
  const support::exit_watch watch;
  const std::string key = host().cache_key() + '\n' + ir::serialize(kernel);
  std::optional<std::string> object =
      listings ? std::nullopt : support::read_cache(support::entry_kind::host_code, key);
  const bool from_cache = object.has_value();
  if (!object) {
    const bool keeps = can_keep_code();
    object = make_object(legal, plan, simd::this_cpu(), listings);
    if (keeps) support::write_cache(support::entry_kind::host_code, key, *object);
  }
  auto code = std::make_unique<simd_executable>(*object, legal, plan);
  code->from_cache = from_cache;
  return code;
}

}  // namespace

std::unique_ptr<executable> compile_for_host(const ir::function& kernel, const simd::lane_plan& plan,
                                             const simd::cpu_target& cpu, const listing_sink& listings,
                                             std::optional<ir::function> guarded) {
  auto code = std::make_unique<simd_executable>(make_object(kernel, plan, cpu, listings), kernel, plan);
  code->guarded = std::move(guarded);
  return code;
}

std::unique_ptr<executable> load_or_compile(const ir::function& kernel, const listing_sink& listings) {
  if (!kernel.guards || !kernel.guards->hasty) return load_or_compile_as_is(kernel, listings);
  ir::function hasty = *kernel.guards->hasty;
  hasty.owns_accumulators = kernel.owns_accumulators;
  std::unique_ptr<simd_executable> code = load_or_compile_as_is(hasty, listings);
  code->guarded = kernel;
  return code;
}

}  // namespace yoke::devices
