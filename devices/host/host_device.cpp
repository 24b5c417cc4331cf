#include "host/host_device.hpp"

#include <fmt/format.h>
#include <llvm/Config/llvm-config.h>

#include <cmath>

#include "analysis/characteristics.hpp"
#include "disk_cache.hpp"
#include "exit_watch.hpp"
#include "host/loaded_code.hpp"
#include "host/threads.hpp"
#include "host/topology.hpp"
#include "ir/float_mode.hpp"
#include "passes/passes.hpp"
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

class ended_chunk final : public running_chunk {
 public:
  explicit ended_chunk(clock::time_point began) : began_(began) {}

  bool ready() override { return true; }
  chunk_record finish(clock::time_point /*expected*/) override { return {0, 0, began_, began_, ended_, ended_}; }
  aftermath abandon() override { return {.ran = true}; }

 private:
  clock::time_point began_;
  clock::time_point ended_ = clock::now();
};

class host_executable final : public executable {
 public:
  host_executable(const std::string& object, const simd::lane_plan& plan, std::int64_t smallest)
      : code_(object),
        general_(code_.find<simd::entry_point>(entry_name)),
        jammed_(plan.jammed ? code_.find<simd::entry_point>(simd::jammed_name(entry_name)) : nullptr),
        lanes_(plan.lanes),
        tail_lanes_(plan.tail_lanes),
        tile_rows_(plan.rows),
        tile_columns_(plan.jammed_lanes),
        smallest_task_(smallest) {}

  [[nodiscard]] grain grain_for(const ir::box& range) const override {
    const std::int64_t tile = jammed_ != nullptr ? tile_rows_ : 1;
    const std::int64_t step =
        tile > 1 && range.extent(row_dimension) >= tile ? tile * range.extent(column_dimension) : lanes_;
    return {step, host_thread_count() * tail_lanes_};
  }

  std::unique_ptr<running_chunk> start(const chunk& work) override {
    const clock::time_point began = clock::now();
    run(work);
    return std::make_unique<ended_chunk>(began);
  }

  void run(const chunk& work) override {
    const std::int64_t items = work.to - work.from;
    const std::int64_t unit = task_unit(work.range.extent(column_dimension), items);
    const std::int64_t units = (items - 1) / unit + 1;
    run_on_host_threads(units, (smallest_task_ - 1) / unit + 1, [&](std::int64_t from, std::int64_t to) {
      const ir::standard_float_mode mode;
      ir::for_each_box(work.range, work.from + from * unit, to == units ? work.to : work.from + to * unit,
                       [&](const ir::box& part) { run_box(work.bound, part); });
    });
  }

 private:
  /// Tasks are whole tiles of rows if there are enough to balance, and otherwise whole vectors. With few items, keeping
  /// every thread busy matters more than filling the vectors.
  [[nodiscard]] std::int64_t task_unit(std::int64_t columns, std::int64_t items) const {
    const std::int64_t each = items / host_thread_count();
    if (columns <= each / 4 / tile_rows_) return columns * tile_rows_;
    return each >= lanes_ ? lanes_ : std::clamp<std::int64_t>(each, 1, tail_lanes_);
  }

  void run_box(const ir::bindings& bound, const ir::box& items) const {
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
  std::int64_t lanes_;
  std::int64_t tail_lanes_;
  std::int64_t tile_rows_;
  std::int64_t tile_columns_;
  std::int64_t smallest_task_;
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

class host_device final : public device {
 public:
  [[nodiscard]] const std::string& id() const override { return id_; }

  [[nodiscard]] std::size_t number() const override { return 0; }
  std::string identity() override {
    return fmt::format("LLVM {}\n{}\n{}", LLVM_VERSION_STRING, simd::this_cpu().name, simd::this_cpu().features);
  }

  const device_info& info() override {
    static const auto* const described = [&] {
      device_info found = describe_host(host_thread_count());
      found.id = id_;
      found.driver = "LLVM " LLVM_VERSION_STRING " for " + simd::this_cpu().name;
      found.vector_bits = simd::this_cpu().vector_bits;
      return new device_info(std::move(found));
    }();
    return *described;
  }

  const std::string& why_inexact() override { return nothing_; }
  device_memory* memory() override { return nullptr; }

  std::unique_ptr<executable> compile(const ir::function& kernel, const listing_sink& listings) override {
    const ir::function legal = ir::prepare_for_host(kernel);
    const simd::lane_plan plan = simd::plan_lanes(legal, simd::this_cpu().vector_bits);
    const exit_watch watch;
    const std::string key = identity() + '\n' + ir::serialize(kernel);
    std::optional<std::string> object = listings ? std::nullopt : read_cache(entry_kind::host_code, key);
    const bool from_cache = object.has_value();
    if (!object) {
      const bool keeps = cache_is_writable();
      object = make_object(legal, plan, simd::this_cpu(), listings);
      if (keeps) write_cache(entry_kind::host_code, key, *object);
    }
    auto code = std::make_unique<host_executable>(*object, plan, smallest_task(legal, plan));
    code->from_cache = from_cache;
    return code;
  }

 private:
  const std::string id_ = "host";
  const std::string nothing_;
};

}  // namespace

std::unique_ptr<executable> compile_for_host(const ir::function& kernel, const simd::lane_plan& plan,
                                             const simd::cpu_target& cpu, const listing_sink& listings) {
  return std::make_unique<host_executable>(make_object(kernel, plan, cpu, listings), plan, smallest_task(kernel, plan));
}

device& host() {
  static auto* const only = new host_device;
  return *only;
}

}  // namespace yoke::devices
