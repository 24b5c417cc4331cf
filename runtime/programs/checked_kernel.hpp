#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>

#include "fork_gate.hpp"
#include "ir/faults.hpp"
#include "programs/kernel_state.hpp"

namespace yoke::runtime {

/// For a launch whose items each run many of the user's, which have been checked already.
struct users_checks {
  ir::named_items items;
  /// The arrays in which some access of the user's is not proved. No other needs a guard.
  std::span<const detail::memory> in_doubt;
};

/// A kernel's IR for one layout and one choice of constants, before it has guards. Which accesses need one depends on
/// each launch's range, sizes and values, so it has a few variants. Threads may share it.
class checked_kernel {
 public:
  checked_kernel(ir::launch_layout for_layout, ir::function lowered, std::uint64_t of_source);

  /// The variant that guards all that is not proved to stay inside its array. Throws bounds_error or race_error for a
  /// launch that is certain to have such a fault.
  std::shared_ptr<kernel_state> variant_for(const launch_request& call, const users_checks* users);

  [[nodiscard]] const ir::function& unguarded() const { return kernel_; }
  /// Equal for launches of this kernel that touch the same elements.
  [[nodiscard]] std::uint64_t hash_of(const launch_request& call, const users_checks* users) const;

  const ir::launch_layout layout;

 private:
  struct guarded_variant {
    std::vector<bool> guarded;  ///< By instruction.
    std::shared_ptr<kernel_state> state;
  };
  /// One with no guard, and for each size of fault two with some and one with all.
  static constexpr std::size_t most_variants = 8;

  [[nodiscard]] std::vector<bool> examine(const launch_request& call, const users_checks* users) const;
  std::size_t variant_guarding(std::vector<bool> needed, bool has_long_faults);

  const ir::function kernel_;
  const ir::outline shape_;
  const std::vector<std::size_t> deciding_slots_;
  const std::uint64_t identity_;
  /// Hashes of recent launches that passed, with their variant's number in the low bits, so that a repeated launch is
  /// not examined again.
  std::array<std::atomic<std::uint64_t>, 256> passed_{};
  support::mutex mutex_;
  std::array<guarded_variant, most_variants> variants_;  ///< Each is made once, and then never changes.
};

}  // namespace yoke::runtime
