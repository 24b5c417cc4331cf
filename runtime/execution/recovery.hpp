#pragma once

// What follows when an accelerator fails in a launch.

#include "data/placer.hpp"
#include "launch/launch.hpp"

namespace yoke::runtime {

struct setback {
  std::string reason;
  ir::interval_set begun{};     ///< The positions of the chunks that were undone.
  ir::interval_set in_doubt{};  ///< Those that may have taken effect even so.
  /// The device only ran out of memory. Its budget is lower now, and it may go on with a new plan.
  bool is_shortage = false;
};

/// Undoes a chunk, and adds it to `so_far`. `run` is null if it was never started. Undo the newest first.
void undo_chunk(const placer& data, placed_chunk& chunk, devices::chunk_run* run, setback& so_far);

/// Once all chunks are undone. It closes the placer. Unless that was a shortage, it brings all buffers home while the
/// device may still answer, and has a context that does not answer replaced.
void recover(placer& data, devices::connection& link, const device_error& failure, setback& so_far,
             fetch_count& fetched);

/// Enters the setback in the launch's progress and report.
void record_setback(launch& call, const devices::accelerator& device, const setback& met);

/// Throws device_error if any items are in doubt.
void refuse_doubt(const launch& call, const devices::accelerator& device, const setback& met);

}  // namespace yoke::runtime
