#pragma once

#include <map>
#include <memory>
#include <vector>

#include "fork_gate.hpp"
#include "ir/tiled_items.hpp"
#include "programs/checked_kernel.hpp"

namespace yoke::runtime {

/// What becomes an ir::tiled_items. The trace has the first of the values and the arrays that the tiles' trace has.
struct trace_in_tiles {
  ir::trace recorded;
  unsigned rank;
  ir::fold_tiling tiles;
  std::size_t arrays;
};

/// The code for all traces of one shape. A constant is compiled in until a launch brings another value for it, and is
/// an argument from then on. Integers that have always changed together, as the uses of one captured value do, are one
/// argument. Threads may share it.
class program {
 public:
  explicit program(const ir::trace& first, std::optional<trace_in_tiles> items = {});

  [[nodiscard]] const ir::trace& first_trace() const { return trace_; }
  [[nodiscard]] bool has_shape_of(const ir::trace& other) const;

  /// The IR that is right for these values and this layout. Throws usage_error if the trace breaks a rule.
  std::shared_ptr<checked_kernel> kernel_for(std::span<const std::uint64_t> values, const ir::launch_layout& layout,
                                             const ir::origin& source);

  const std::uint64_t serial;               ///< No other program of this process has it.
  std::atomic<bool> is_repeatable = false;  ///< A lambda gave this shape twice, and changed nothing in between.

 private:
  void generalise(std::span<const std::uint64_t> values);
  [[nodiscard]] ir::trace joined_trace() const;
  [[nodiscard]] ir::function lowered(const ir::launch_layout& layout, const ir::origin& source) const;

  const ir::trace trace_;
  std::optional<trace_in_tiles> items_;
  support::mutex mutex_;
  std::vector<bool> changing_;
  std::vector<std::uint32_t> fixed_slots_;
  /// Changing slots, each with an earlier one that has always had the same value.
  std::map<std::uint32_t, std::uint32_t> joined_;
  bool may_join_ = true;
  unsigned generalisations_ = 0;
  std::vector<std::shared_ptr<checked_kernel>> kernels_;
};

/// The program for a lambda's trace. `lambda` tells apart kernels of one shape, whose constants would otherwise seem to
/// change. The most recently used 1,024 are kept.
std::shared_ptr<program> program_for(const ir::trace& recorded, std::uintptr_t lambda);

/// The program that is kept among those under a hash of the caller's own, or else the one that `make` returns.
std::shared_ptr<program> program_under(std::uint64_t key, support::function_ref<std::shared_ptr<program>()> make);

}  // namespace yoke::runtime
