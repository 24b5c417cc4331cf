#pragma once

#include "device.hpp"
#include "function_ref.hpp"
#include "host/accumulators.hpp"
#include "host/loaded_code.hpp"
#include "simd/machine_code.hpp"
#include "simd/module.hpp"

namespace yoke::devices {

/// One compilation of a kernel to one plan, and the way in which the host's threads share its items.
class simd_code {
 public:
  /// Runs the items at which hasty code has given up.
  using fallback = support::function_ref<void(const ir::bindings&, const ir::box&)>;

  /// Compiles a legalized kernel. Unless `key` is empty or listings are wanted, it looks in the disk cache first.
  /// Throws device_error.
  simd_code(const std::string& key, const ir::function& kernel, const simd::lane_plan& plan,
            const simd::cpu_target& cpu, const listing_sink& listings);

  [[nodiscard]] grain grain_for(const ir::box& range) const;
  /// The items that are not worth handing to another thread, which costs a few microseconds.
  [[nodiscard]] std::int64_t smallest_task() const { return smallest_task_; }
  /// A chunk must start and end at multiples of this.
  [[nodiscard]] std::int64_t indivisible_items() const { return std::max<std::int64_t>(only_columns_, 1); }
  [[nodiscard]] bool is_from_cache() const { return from_cache_; }

  void run(const chunk& work, fallback guarded) const;
  /// On the calling thread.
  void run_box(const ir::bindings& bound, const ir::box& items, fallback guarded) const;

 private:
  [[nodiscard]] std::int64_t task_unit(std::int64_t columns, std::int64_t items) const;

  bool from_cache_ = false;
  loaded_code code_;
  simd::entry_point* general_;
  simd::entry_point* jammed_;
  std::int64_t lanes_;  ///< The items in a vector.
  std::int64_t tail_lanes_;
  std::int64_t tile_rows_;
  std::int64_t tile_columns_;
  std::int64_t strip_columns_;
  std::int64_t only_columns_;
  bool streams_;
  std::int64_t smallest_task_;
  std::size_t scratch_bytes_;
  std::vector<accumulator> accumulators_;  ///< Those of which the code expects a copy of its own.
};

}  // namespace yoke::devices
