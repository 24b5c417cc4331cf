#include "dispatch.hpp"

#include <fmt/format.h>

#include <yoke/error.hpp>
#include <yoke/machine.hpp>

#include "data/launch_buffers.hpp"
#include "host/host_device.hpp"
#include "interpreter/interpreter.hpp"
#include "opencl/discovery.hpp"
#include "process_hooks.hpp"
#include "ranks/ranks.hpp"
#include "sharing/host_run.hpp"
#include "sharing/share_out.hpp"

namespace yoke::runtime {
namespace {

/// In one piece, since races are found only within one.
void run_in_interpreter(const variant& code, launch& call, ir::races races) {
  const launch_buffers buffers(code, call, true);
  const ir::footprint regions = buffers.empty() ? ir::footprint() : code.footprint(call, 0, call.range.items());
  buffers.refuse_loans(regions, call);
  fetch_count fetched;
  buffers.before_host(regions, fetched);
  const support::clock::time_point began = support::clock::now();
  ir::interpret(code.kernel, call.bound, call.range, call.source, races);
  buffers.after_host(regions);
  call.add_share({.device = devices::host().id(),
                  .items = call.range.items(),
                  .seconds = support::seconds_between(began, support::clock::now())});
  count_fetches(fetched, call.outcome);
}

void run_automatically(variant& code, launch& call) {
  const std::int64_t items = call.range.items();
  const ready_devices* ready = code.automatic.look(code, call);
  if (ready == nullptr) ready = run_on_host_until_ready(code, call);
  if (ready == nullptr) return call.leave_out("opencl", code.automatic.why_waiting(call));

  call.outcome.left_out = ready->left_out;
  const ir::interval rest{call.done.total(), items};
  if (ready->able.empty()) return run_on_host(code, call, rest);
  if (!code.automatic.host_verdict_holds(items) || !launch_buffers(code, call, true).are_home())
    return run_on_best_devices(code, call, ready->able);
  for (const devices::device* spare : ready->able)
    call.leave_out(spare->id(), "it would not shorten so short a launch");
  run_on_host(code, call, rest);
}

/// For OpenCL C that has no C++ for the host. `auto` takes a CPU's driver only where there is nothing else.
void run_without_host(variant& code, launch& call) {
  settings& wanted = call.wanted;
  if (std::exchange(wanted.automatic, false)) {
    const auto& found = devices::discover_opencl().devices;
    for (const bool cpus : {false, true}) {
      for (std::size_t k = 0; k < found.size() && (!cpus || wanted.opencl_by_number.empty()); ++k) {
        if (found[k]->info().why_unusable.empty() && found[k]->info().shares_host_cores == cpus &&
            !ranks::is_another_ranks(k))
          wanted.opencl_by_number.push_back(k);
      }
    }
    wanted.every_opencl = wanted.opencl_by_number.empty();
  }
  // A rank that has no device of its own must share one.
  const std::size_t count = devices::discover_opencl().devices.size();
  if (wanted.every_opencl && count > 0 && choose_devices(wanted, call.source).size() == (wanted.host ? 1 : 0))
    wanted.opencl_by_number.push_back(static_cast<std::size_t>(this_rank()) % count);
  if (std::exchange(wanted.host, false)) call.leave_out("host", "the kernel is OpenCL C, and has no on_host lambda");
  run_on_named_devices(code, call);
}

void run_somewhere(variant& code, launch& call) {
  const ir::interval all{0, call.range.items()};
  if (!ir::host_can_run(code.kernel, call.bound)) {
    if (support::process_is_exiting())
      throw device_error(call.source.prefix() + " cannot run while the process exits.\nLaunch it before main returns.");
    run_without_host(code, call);
  } else if (call.wanted.check && !code.kernel.foreign) {
    call.outcome.notes.emplace_back("YOKE_CHECK is on, so the interpreter ran every item");
    run_in_interpreter(code, call, ir::races::report);
  } else if (support::process_is_exiting()) {
    call.outcome.notes.emplace_back("the process is exiting, so the host ran every item, and nothing was compiled");
    code.kernel.foreign || code.is_compiled_for(devices::host()) ? run_on_host(code, call, all)
                                                                 : run_in_interpreter(code, call, ir::races::ignore);
  } else if (call.wanted.automatic && call.given->is_slight && !code.kernel.foreign) {
    call.outcome.notes.emplace_back("the launch is slight, so the interpreter ran every item");
    run_in_interpreter(code, call, ir::races::ignore);
  } else if (call.wanted.automatic) {
    run_automatically(code, call);
  } else {
    call.wanted.only_host() ? run_on_host(code, call, all) : run_on_named_devices(code, call);
  }
}

}  // namespace

void dispatch(variant& code, launch& call) {
  call.outcome.kernel = code.traits;
  try {
    run_somewhere(code, call);
  } catch (const data_lost_error& loss) {
    const std::string ran =
        call.done.empty() ? "" : fmt::format(" ran its items at positions {}, but", describe(call.for_user(call.done)));
    throw data_lost_error(fmt::format("{}{} {}", call.source.prefix(), ran, loss.what()));
  }
}

}  // namespace yoke::runtime
