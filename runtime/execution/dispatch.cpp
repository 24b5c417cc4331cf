#include "execution/dispatch.hpp"

#include <fmt/format.h>

#include <yoke/error.hpp>

#include "accelerator/driver_set_up.hpp"
#include "data/launch_buffers.hpp"
#include "execution/automatic.hpp"
#include "execution/declared_parts.hpp"
#include "execution/host_run.hpp"
#include "execution/named_devices.hpp"
#include "host/host_device.hpp"
#include "interpreter/interpreter.hpp"
#include "ir/foreign.hpp"
#include "process_hooks.hpp"

namespace yoke::runtime {
namespace {

/// In one piece, since races are found only within one.
void run_in_interpreter(const variant& code, launch& call, ir::races races) {
  const launch_buffers buffers(code, call, launch_buffers::which::needing_care);
  const ir::footprint regions = buffers.empty() ? ir::footprint() : code.footprint(call, 0, call.range.items());
  buffers.refuse_loans(regions, call);
  fetch_count fetched;
  buffers.before_host(regions, fetched);
  const support::clock::time_point began = support::clock::now();
  ir::interpret(code.kernel, call.bound, call.range, call.source, races);
  buffers.after_host(regions);
  add_share(call.outcome, {.device = devices::host().id(),
                           .items = call.range.items(),
                           .seconds = support::seconds_between(began, support::clock::now())});
  count_fetches(call.outcome, fetched);
}

void run_somewhere(kernel_state& code, launch& call) {
  if (!ir::host_can_run(code.kernel, call.bound)) {
    if (support::process_is_exiting())
      throw device_error(call.source.prefix() + " cannot run while the process exits.\nLaunch it before main returns.");
    if (devices::drivers_are_inherited()) {
      throw device_error(
          fmt::format("{} has no device: {}.\nFork before the first launch, or give it an on_host lambda.",
                      call.source.prefix(), devices::why_inherited));
    }
    run_without_host(code, call);
  } else if (call.wanted.check && !code.kernel.foreign) {
    call.outcome.notes.emplace_back("YOKE_CHECK is on, so the interpreter ran every item");
    run_in_interpreter(code, call, ir::races::report);
  } else if (support::process_is_exiting()) {
    call.outcome.notes.emplace_back("the process is exiting, so the host ran every item, and nothing was compiled");
    if (code.kernel.foreign || code.compiled.find(devices::host()) != nullptr) {
      run_on_host(code, call, {0, call.range.items()});
    } else {
      run_in_interpreter(code, call, ir::races::ignore);
    }
  } else if (call.wanted.automatic && call.given->is_slight && !code.kernel.foreign) {
    call.outcome.notes.emplace_back("the launch is slight, so the interpreter ran every item");
    run_in_interpreter(code, call, ir::races::ignore);
  } else if (devices::drivers_are_inherited()) {
    if (call.wanted.automatic || !call.wanted.only_host()) leave_out_accelerators(call.outcome, devices::why_inherited);
    run_on_host(code, call, {0, call.range.items()});
  } else if (call.wanted.automatic) {
    run_automatically(code, call);
  } else if (call.wanted.only_host()) {
    run_bound_to_host(code, call);
  } else {
    run_on_named_devices(code, call);
  }
}

}  // namespace

void dispatch(kernel_state& code, launch& call) {
  call.outcome.kernel = code.traits;
  const bool is_users_source = code.kernel.foreign && !code.kernel.foreign->is_host_step();
  std::optional<devices::division_guard> divisions;
  if (is_users_source) divisions.emplace();
  try {
    if (is_users_source && call.wanted.check) check_declared_parts(code, call);
    run_somewhere(code, call);
  } catch (const data_lost_error& loss) {
    const std::string ran =
        call.done.empty() ? "" : fmt::format(" ran its items at positions {}, but", describe(call.for_user(call.done)));
    throw data_lost_error(fmt::format("{}{} {}", call.source.prefix(), ran, loss.what()));
  }
}

}  // namespace yoke::runtime
