#pragma once

#include "data/placer.hpp"
#include "launch/launch.hpp"
#include "planning/launch_plan.hpp"

namespace yoke::runtime {

/// The plan of one chunk that is all of a launch or of a sequence, with the room for all that changes from one replay
/// to the next.
struct kept_plan {
  kept_plan(devices::accelerator& device, launch_plan planned)
      : data(device, std::move(planned.memory)), chunk{std::move(planned.chunk)} {}

  /// Starts the chunk in its argument, finishes it and commits it.
  using runner = support::function_ref<devices::chunk_record(std::optional<devices::chunk_run>&)>;

  /// Places the data, and calls `work`. Nothing if the device failed: the chunk is then undone, and the launch's report
  /// says why. The caller has the device's turn.
  std::optional<devices::chunk_record> run(const std::shared_ptr<devices::connection>& link,
                                           const launch_buffers& buffers, launch& call, fetch_count& fetched,
                                           runner work);

  placer data;
  placed_chunk chunk;
};

}  // namespace yoke::runtime
