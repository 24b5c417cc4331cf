#pragma once

#include <array>
#include <atomic>
#include <list>
#include <mutex>

#include "device.hpp"
#include "ir/outline.hpp"
#include "launch_state.hpp"
#include "passes/passes.hpp"
#include "sharing/learning.hpp"
#include "sharing/readiness.hpp"

namespace yoke::runtime {

/// Where to write listings, if anywhere, and under what name.
struct dump_request {
  std::string_view folder;
  std::string_view name;
};

/// A kernel's IR for one layout and one choice of constants, with its code for each device. Threads may share it.
class variant : public std::enable_shared_from_this<variant> {
 public:
  variant(ir::launch_layout for_layout, ir::function lowered, std::uint64_t of_source);

  /// Throws bounds_error if the launch is certain to access an element that does not exist.
  void refuse_out_of_bounds(const launch& call);
  /// Equal for launches of this variant that touch the same elements of their arrays.
  [[nodiscard]] std::uint64_t hash_of_accesses(const launch& call) const;

  /// What the launch's items from position `from` up to `to` touch.
  [[nodiscard]] ir::footprint footprint(const launch& call, std::int64_t from, std::int64_t to) const {
    return ir::find_footprint(kernel, shape, call.bound, call.range, from, to);
  }

  /// Compiles at the first call for a device, and counts that in `outcome`. Throws device_error, and after two failures
  /// does not try again.
  devices::executable& code_for(devices::device& device, const dump_request& dump, report& outcome);
  devices::executable& code_for(devices::device& device, launch& call) {
    return code_for(device, {call.wanted.dump_folder, call.source.name}, call.outcome);
  }
  bool is_compiled_for(const devices::device& device);
  bool was_tried_on(const devices::device& device);

  /// A hash of the trace or the source, which is the same in every process, whatever constants were compiled in.
  const std::uint64_t identity;
  const ir::launch_layout layout;
  const ir::function kernel;
  const ir::outline shape;
  const characteristics traits;
  const bool irregular;             ///< Its items may differ much in cost.
  const std::vector<bool> written;  ///< By array: whether the kernel stores to its alias set.
  learning learned{kernel};
  readiness automatic;

 private:
  struct compiled {
    const devices::device* device = nullptr;
    std::mutex compiling;
    std::unique_ptr<devices::executable> code;
    std::string failure;
    int failures = 0;
  };

  compiled& entry_for(const devices::device& device);

  const std::uint64_t serial_;  ///< No other variant has it, even at the same address.
  std::vector<std::size_t> deciding_slots_;
  /// Hashes of recent launches that passed, so that a repeated launch is not analysed again.
  std::array<std::atomic<std::uint64_t>, 16> passed_{};
  std::mutex mutex_;
  std::list<compiled> compiled_;
};

}  // namespace yoke::runtime
