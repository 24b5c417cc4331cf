#include "execution/ready_launch.hpp"

#include "accelerator/driver_set_up.hpp"
#include "execution/automatic.hpp"
#include "execution/fitness.hpp"
#include "host/host_device.hpp"
#include "launch/device_choice.hpp"
#include "launch/timeline.hpp"
#include "process_hooks.hpp"

namespace yoke::runtime {

devices::device* foreseen_device(const ready_launch& next) {
  kernel_state& code = *next.code;
  const launch& call = *next.call;
  if (code.kernel.foreign || call.prints || call.wanted.check || call.given->is_slight ||
      support::process_is_exiting() || devices::drivers_are_inherited())
    return nullptr;
  chosen_device only{};
  try {
    if (!call.wanted.trace_file.empty()) open_timeline(call.wanted.trace_file);
    if (call.wanted.automatic) return foreseen_by_auto(code, call);
    if (call.wanted.only_host()) return &devices::host();
    only = only_card(call.wanted, call.source);
  } catch (const usage_error&) {  // NOLINT(bugprone-empty-catch): the launch says so when its turn comes.
  }
  if (only.device == nullptr || code.compiled.find(*only.device) == nullptr) return nullptr;
  auto& device = static_cast<devices::accelerator&>(*only.device);
  return only.named || why_distrusted(device, code, call.wanted.allow_inexact).empty() ? &device : nullptr;
}

void note_joint_run(launch_list all, const devices::device& device, const time_span& took) {
  const support::clock::duration each = (took.ended - took.began) / std::ssize(all);
  const double seconds = support::seconds_between(took.began, took.began + each);
  support::clock::time_point began = took.began;
  for (ready_launch* own : all) {
    launch& call = *own->call;
    const std::int64_t items = call.range.items();
    own->ran = {began, began + each};
    began += each;
    call.outcome.kernel = own->code->traits;
    add_share(call.outcome, {.device = device.id(), .items = items, .seconds = seconds});
    if (device.is_host()) own->code->usage.note_host_run(items, seconds, call.wanted.automatic ? seconds : 0);
    if (call.wanted.automatic) count_foreseen_launch(*own->code, call);
    if (!call.wanted.trace_file.empty())
      trace(call, device.is_host() ? "" : device.id() + " compute", began - each, began,
            {{"first", 0}, {"items", items}});
  }
}

}  // namespace yoke::runtime
