#pragma once

// Getting the accelerators ready for one kernel under `auto`, as steps whose time can be foretold.

#include "preparation_budget.hpp"
#include "programs/kernel_state.hpp"

namespace yoke::runtime {

struct planned_step {
  enum class kind : std::uint8_t { discover, connect, probe, build, load };

  kind what;
  devices::accelerator* device;      ///< Null for `discover`.
  scheduler::preparation_step cost;  ///< By the last such step on this machine, or a guess.
};

/// For one thread at a time.
class preparation {
 public:
  /// It copies what it needs of the launch, which will be gone.
  explicit preparation(const launch_request& call);

  /// Passes over all that takes no time. Nothing if every device has been dealt with.
  std::optional<planned_step> next_step(kernel_state& code);
  /// Returns what the step cost. A device that fails is left out.
  scheduler::preparation_step take(const planned_step& step, kernel_state& code);

  ready_devices found;

 private:
  std::optional<planned_step> step_for(devices::accelerator& device, kernel_state& code, std::string& reason);

  bool cpu_devices_;
  bool allow_inexact_;
  std::string dump_folder_;
  std::string name_;
  ir::box range_;
  std::size_t next_device_ = 0;
  /// Both concern that device.
  std::optional<bool> was_built_before_;
  std::string failure_;
};

}  // namespace yoke::runtime
