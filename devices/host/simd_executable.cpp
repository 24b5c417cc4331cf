#include "host/simd_executable.hpp"

#include "analysis/characteristics.hpp"
#include "cache.hpp"
#include "disk_cache.hpp"
#include "host/accumulators.hpp"
#include "host/host_device.hpp"
#include "host/loaded_code.hpp"
#include "host/threads.hpp"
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

class simd_executable final : public executable {
 public:
  simd_executable(const std::string& object, const ir::function& kernel, const simd::lane_plan& plan)
      : code_(object),
        general_(code_.find<simd::entry_point>(entry_name)),
        jammed_(plan.jammed ? code_.find<simd::entry_point>(simd::jammed_name(entry_name)) : nullptr),
        team_(kernel.team),
        lanes_(team_ == 0 ? plan.lanes : 1),
        tail_lanes_(team_ == 0 ? plan.tail_lanes : 1),
        tile_rows_(plan.rows),
        tile_columns_(plan.jammed_lanes),
        smallest_task_(smallest_task(kernel, plan)),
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

 private:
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

  void run_box(const ir::bindings& bound, ir::box items) const {
    if (team_ != 0) items.last[column_dimension] = team_;
    const auto call = [&](simd::entry_point* entry, const ir::box& part) {
      if (part.items() > 0) entry(bound.values.data(), bound.arrays.data(), &part);
    };
    if (jammed_ == nullptr) return call(general_, items);
    ir::box tiles = items;
    tiles.last[row_dimension] -= items.extent(row_dimension) % tile_rows_;
    ir::box right = tiles;
    tiles.last[column_dimension] -= items.extent(column_dimension) % tile_columns_;
    right.first[column_dimension] = tiles.last[column_dimension];
    ir::box below = items;
    below.first[row_dimension] = tiles.last[row_dimension];
    call(jammed_, tiles);
    call(general_, right);
    call(general_, below);
  }

  loaded_code code_;
  simd::entry_point* general_;
  simd::entry_point* jammed_;
  std::int64_t team_;
  std::int64_t lanes_;  ///< The items in a vector.
  std::int64_t tail_lanes_;
  std::int64_t tile_rows_;
  std::int64_t tile_columns_;
  std::int64_t smallest_task_;
  std::vector<accumulator> accumulators_;  ///< Those of which the code expects a copy of its own.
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

}  // namespace

std::unique_ptr<executable> compile_for_host(const ir::function& kernel, const simd::lane_plan& plan,
                                             const simd::cpu_target& cpu, const listing_sink& listings) {
  return std::make_unique<simd_executable>(make_object(kernel, plan, cpu, listings), kernel, plan);
}

std::unique_ptr<executable> load_or_compile(const ir::function& kernel, const listing_sink& listings) {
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

}  // namespace yoke::devices
