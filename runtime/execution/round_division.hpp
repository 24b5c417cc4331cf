#pragma once

// Who gets which items in one round: the launch is put into the scheduler's terms, and its decision into the report's.

#include "decision.hpp"
#include "execution/participants.hpp"

namespace yoke::runtime {

/// The items that the launch's schedule keeps together.
std::int64_t unit_of(const launch_request& call);

/// What the arguments refer to outlives it.
class round_division {
 public:
  round_division(kernel_state& code, const launch& call, const launch_buffers& buffers, const survey& data,
                 std::span<const participant> devices, ir::interval items);

  /// For a device that has no share.
  [[nodiscard]] std::string why_idle(std::size_t position) const;
  [[nodiscard]] std::unique_ptr<scheduler::policy> make_policy() const;
  /// After a round that went as decided, and took that long.
  void learn(const std::vector<scheduler::observation>& seen, double seconds) const;

  scheduler::workload work;
  scheduler::decision taken;

 private:
  void describe_data(std::span<devices::device* const> all);
  void decide(scheduler::history& known);
  /// The shares of a schedule other than `adaptive`, among the devices that have any so far.
  [[nodiscard]] std::vector<ir::interval> static_shares() const;
  [[nodiscard]] std::optional<ir::id> conflict_between_shares() const;

  kernel_state& code_;
  const launch& call_;
  const launch_buffers& buffers_;
  const survey& data_;
  std::span<const participant> devices_;
  std::optional<ir::id> conflict_;
};

}  // namespace yoke::runtime
