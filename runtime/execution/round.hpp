#pragma once

#include "decision.hpp"
#include "execution/participants.hpp"

namespace yoke::runtime {

/// Runs the chunks that the policy hands out, on all devices at once: the first on this thread, and each other on a
/// helper. It returns when none is left, when the launch is asked to stop, or when failed devices leave some undone.
/// What ran is in `call.done`, and in the report. Throws if the launch cannot go on, once all devices are quiet.
std::vector<scheduler::observation> run_round(const variant& code, launch& call, const launch_buffers& buffers,
                                              std::span<participant> devices, const scheduler::workload& work,
                                              const scheduler::decision& taken, scheduler::policy& policy);

}  // namespace yoke::runtime
