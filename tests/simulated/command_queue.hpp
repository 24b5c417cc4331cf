#pragma once

// The commands of one simulated context: their order, their times and their fates. The clock must be stopped for all
// of it.

#include <list>

#include "simulated/simulated_gpu.hpp"

namespace yoke::testing {

class command_queue;

struct command {
  command_kind kind;
  devices::stream on;
  double seconds = 0;
  /// Addresses in this process, which has both the host's memory and the device's.
  ir::region reads{};
  ir::region writes{};
  /// Carries it out: all of it, or as far as it gets before it fails.
  std::function<void(bool is_whole)> run{};

  /// The queue fills in the rest.
  const command_queue* queue = nullptr;
  /// For each stream, how many commands have ended when this one has.
  std::array<std::uint64_t, devices::stream_count> position{};
  support::clock::time_point began{}, ended{};
  devices::fence_status fate{devices::fence_state::done};
  bool is_awaited = false;
};

class command_queue {
 public:
  explicit command_queue(simulated_gpu& gpu) : gpu_(gpu), number_(++gpu.counts.contexts) {}

  /// Throws driver_error if it is refused. With `shortage` it fails for that reason.
  std::shared_ptr<command> add(command added, const command* after,
                               const std::optional<devices::driver_error>& shortage);
  /// Carries out the command and all that are ordered before it.
  void settle(const command& last);
  /// Null if there has been none.
  [[nodiscard]] std::shared_ptr<command> latest_in(devices::stream which) const;
  /// Whether a command that nobody has waited for touches those bytes.
  [[nodiscard]] bool touches(const ir::region& bytes) const;
  [[nodiscard]] bool is_idle() const { return pending_.empty(); }
  /// Throws driver_error once the context is known to be lost.
  void require_context() const;

 private:
  void decide_fate(command& added);
  void check_against_pending(const command& added) const;
  void schedule(command& added, const command* after);

  simulated_gpu& gpu_;
  const std::int64_t number_;
  bool is_doomed_ = false;  ///< A command that nobody has waited for yet takes the context.
  std::list<std::shared_ptr<command>> pending_;
  std::array<std::shared_ptr<command>, devices::stream_count> latest_;
  support::clock::time_point link_to_host_is_free_{};
};

}  // namespace yoke::testing
