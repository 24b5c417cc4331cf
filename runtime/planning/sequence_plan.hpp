#pragma once

// The plan for several launches that an accelerator runs in turn as one chunk. Where a launch's plan has alias sets,
// this has *slots*: one for each buffer that any of them uses, and one for each alias set of other memory.

#include "planning/launch_plan.hpp"

namespace yoke::runtime {

inline constexpr std::size_t no_slot = ~std::size_t{0};

struct sequence_member {
  const variant* code;
  const launch_request* call;
  const devices::launch_shapes* shapes;
  std::size_t first_alias;  ///< Where its alias sets begin in the list of their slots.
  /// It counts as reading all of the arrays that it does not write, so that the plan holds wherever it reads.
  bool has_whole_inputs = false;
};

/// By slot.
std::vector<ir::interval_set> written_by_sequence(std::span<const sequence_member> members,
                                                  std::span<const std::size_t> slot_of_alias, std::size_t slots);

/// It has one command for each launch. Nothing if one needs more, or if the buffers do not all fit. `buffers` is by
/// slot.
std::optional<launch_plan> plan_sequence(std::span<const sequence_member> members,
                                         std::span<const std::size_t> slot_of_alias,
                                         std::span<const buffer_facts> buffers, const device_limits& limits);

}  // namespace yoke::runtime
