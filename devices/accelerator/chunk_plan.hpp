#pragma once

// What a chunk does on an accelerator, as a value: making it needs no device, and running it does not change it.

#include "accelerator/driver.hpp"

namespace yoke::devices {

/// Where the kernel finds an alias set.
enum class place : std::uint8_t {
  window,       ///< In a copy for this chunk alone, whose results come back to the host.
  resident,     ///< In a block that outlives the chunk, and keeps its results.
  host_memory,  ///< Where it is, on a device that shares the host's memory.
};

/// How a window's results reach the host.
enum class delivery : std::uint8_t {
  overwrite,
  /// Other chunks write among its elements, so the bytes that this one changed are found by comparing.
  merge_changes,
  /// It is a copy of an accumulator, which starts as the operator's identity.
  accumulate,
};

struct planned_download {
  ir::strided_set results;
  /// What crosses the link: `results`, or the interval around them if their runs are short.
  ir::strided_set copied;
  /// It may be copied straight to its place, since what a failure would spoil there is not needed for another try.
  bool is_direct = false;
};

/// One alias set. All sets are of host addresses.
struct transfer_plan {
  place where = place::window;
  ir::interval hull{};
  ir::interval_set needed{};   ///< What must be up to date where the chunk runs.
  ir::interval_set written{};  ///< What it may write.
  bool is_in_out = false;      ///< Running it twice would not give the same results.

  /// The rest is for a window. Its `downloads` are uploaded too, unless they overwrite.
  ir::interval window{};
  ir::region uploads{};
  std::vector<planned_download> downloads{};
  delivery how = delivery::overwrite;
  ir::op accumulates = ir::op::nothing;
};

struct chunk_plan {
  ir::interval items;  ///< Positions in the launch's range.
  ir::footprint regions;
  std::vector<transfer_plan> transfers{};  ///< By alias set.
  std::vector<launch_shape> commands{};
  bool has_siblings = false;  ///< Other devices work on the launch too.
  /// The user has waived the copies of what it changes in place.
  bool is_unprotected = false;
};

/// All that a chunk touches, but for what it overwrites unread.
ir::interval_set needed_by(const ir::alias_footprint& regions);

/// With `in_place`, a failure may spoil elements that the chunk both reads and writes.
transfer_plan plan_transfers(const ir::alias_footprint& regions, place where, bool has_siblings, bool in_place);

}  // namespace yoke::devices
