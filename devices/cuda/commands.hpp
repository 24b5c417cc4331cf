#pragma once

// Fences from CUDA's events. An event marks a point in a stream, so a command is sent between two.

#include <mutex>
#include <vector>

#include "cuda/context.hpp"
#include "function_ref.hpp"

namespace yoke::devices::cuda {

/// Sends and follows one context's commands, by the contract of driver.hpp. The context is current in each call.
class command_tracker {
 public:
  explicit command_tracker(CUctx_st* context) : context_(context) {}

  /// Calls `enqueue(k)` for each of the command's `parts`. Only a failure of the first is thrown.
  fence send(CUstream_st* on, const fence* after, bool is_timed, std::size_t parts,
             support::function_ref<void(std::size_t)> enqueue);

  static bool has_ended(const fence& end);
  static fence_status wait(const fence& end);
  std::optional<command_times> times_of(const fence& end);

 private:
  struct command;

  static command& command_of(const fence& end) { return *static_cast<command*>(end.command.get()); }
  owned_event take_event(bool is_timed);
  void give_back(command& ended);

  CUctx_st* context_;
  std::mutex mutex_;
  std::array<std::vector<owned_event>, 2> spares_;  ///< Without timing, and with.
  /// The beginning of the latest command that was timed, and when that was by the host's clock.
  owned_event anchor_;
  support::clock::time_point anchor_time_{};
};

}  // namespace yoke::devices::cuda
