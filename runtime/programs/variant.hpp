#pragma once

#include <yoke/characteristics.hpp>

#include "analysis/deciding_slots.hpp"
#include "analysis/footprint.hpp"
#include "ir/outline.hpp"
#include "launch/launch_request.hpp"
#include "passes/passes.hpp"

namespace yoke::runtime {

/// A kernel's IR for one layout, one choice of constants and one of guards, and what the analyses find in it. It never
/// changes.
class variant {
 public:
  variant(ir::launch_layout for_layout, ir::function lowered, std::uint64_t of_source);

  /// Equal for launches of this variant that touch the same elements of those arrays.
  [[nodiscard]] std::uint64_t hash_of_accesses(const launch_request& call, ir::of_arrays which) const;

  /// Whether those two hashes can differ: some value decides only where the kernel reads.
  [[nodiscard]] bool has_roaming_inputs() const { return deciding_slots_[0].size() > deciding_slots_[1].size(); }

  /// What the launch's items at those positions touch.
  [[nodiscard]] ir::footprint footprint(const launch_request& call, std::int64_t from, std::int64_t to) const {
    return ir::find_footprint(kernel, shape, call.bound, call.range, from, to);
  }

  /// A hash of the trace or the source, which is the same in every process, whatever constants were compiled in.
  const std::uint64_t identity;
  const std::uint64_t serial;  ///< No other variant of this process has it, even at the same address.
  const ir::launch_layout layout;
  const ir::function kernel;
  const ir::outline shape;
  const characteristics traits;
  const bool irregular;             ///< Its items may differ much in cost.
  const std::vector<bool> written;  ///< By array: whether the kernel stores to its alias set.

 private:
  std::array<std::vector<std::size_t>, 2> deciding_slots_;  ///< By ir::of_arrays.
};

}  // namespace yoke::runtime
