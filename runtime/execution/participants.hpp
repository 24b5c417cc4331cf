#pragma once

// Getting devices ready for a launch. Those that cannot be are left out, with the reason in the report.

#include "execution/device_state.hpp"
#include "launch/device_choice.hpp"
#include "programs/kernel_state.hpp"

namespace yoke::runtime {

/// A device that is ready for a launch.
struct participant {
  devices::device* device;
  devices::executable* code;
  scheduler::device_model model;
  /// The rest is for an accelerator.
  device_turn turn{};
  std::shared_ptr<devices::connection> link{};
  std::unique_ptr<placer> data{};
  bool failed = false;
  bool needs_new_plan = false;  ///< It ran out of memory.
};

/// Those of the chosen devices that have the kernel's code, which they build at the same time.
std::vector<devices::device*> build_for(std::span<const chosen_device> chosen, kernel_state& code, launch& call);

/// Takes each device's turn, and plans its memory.
std::vector<participant> enlist(std::span<devices::device* const> chosen, kernel_state& code, launch& call,
                                const launch_buffers& buffers, const survey& data);

/// Plans an accelerator's memory anew. False if it has to be left out.
bool plan_memory_of(participant& own, const variant& code, launch& call, const launch_buffers& buffers,
                    const survey& data);

}  // namespace yoke::runtime
