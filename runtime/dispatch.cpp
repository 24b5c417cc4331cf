#include "dispatch.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <exception>
#include <yoke/error.hpp>

#include "exit_watch.hpp"
#include "host/host_device.hpp"
#include "host/threads.hpp"
#include "interpreter/interpreter.hpp"
#include "plan.hpp"

namespace yoke::runtime {
namespace {

share run_chunk(const launch& call, const assignment& part, bool has_siblings) {
  try {
    devices::traffic moved;
    const double seconds = timed(
        [&] { moved = part.code->run({call.bound, call.range, part.from, part.to, &part.regions, has_siblings}); });
    return {part.device->id(), part.to - part.from, part.from, seconds, moved.to_device, moved.from_device};
  } catch (const device_error& failure) {
    throw device_error(
        fmt::format("{} failed on {}: {}. What the items at positions {} to {} write is in doubt.\nRestore that data, "
                    "and leave the device out with YOKE_DEVICES.",
                    call.source.prefix(), part.device->id(), failure.what(), part.from, part.to - 1));
  }
}

/// The calling thread takes the first chunk. Each other chunk gets a thread that mostly waits on its device, from an
/// arena of its own so that the host's share keeps all of its threads.
void run_together(launch& call, const std::vector<assignment>& plan) {
  devices::allow_waiting_threads();
  std::vector<std::exception_ptr> failures(plan.size());
  call.outcome.shares.resize(plan.size());
  const auto run = [&](std::size_t k) {
    try {
      call.outcome.shares[k] = run_chunk(call, plan[k], true);
    } catch (...) {
      failures[k] = std::current_exception();
    }
  };

  tbb::task_arena arena(static_cast<int>(plan.size()));
  tbb::task_group_context never_cancelled(tbb::task_group_context::isolated);
  tbb::task_group drivers(never_cancelled);
  arena.execute([&] {
    for (std::size_t k = 1; k < plan.size(); ++k) drivers.run([&run, k] { run(k); });
  });
  run(0);
  arena.execute([&] { drivers.wait(); });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void run_on_devices(variant& code, launch& call) {
  const std::vector<assignment> plan = plan_launch(code, call);
  if (call.wanted.sharing == schedule::adaptive || call.wanted.sharing == schedule::farm) {
    call.outcome.notes.emplace_back("this version has no adaptive or farm schedule, so the split is even");
  }
  if (plan.size() > 1) return run_together(call, plan);
  call.outcome.shares.push_back(run_chunk(call, plan.front(), false));
}

void run_on_host(variant& code, launch& call) {
  const assignment everything{&devices::host(), 0, call.range.items(), {}, &code.code_for(devices::host(), call)};
  call.outcome.shares.push_back(run_chunk(call, everything, false));
}

void run_in_interpreter(const variant& code, launch& call, ir::races races) {
  const double seconds = timed([&] { ir::interpret(code.kernel, call.bound, call.range, call.source, races); });
  call.outcome.shares.push_back({.device = devices::host().id(), .items = call.range.items(), .seconds = seconds});
}

}  // namespace

void dispatch(variant& code, launch& call) {
  call.outcome.kernel = code.traits;
  if (call.wanted.check) {
    call.outcome.notes.emplace_back("YOKE_CHECK is on, so the interpreter ran every item");
    run_in_interpreter(code, call, ir::races::report);
  } else if (devices::process_is_exiting()) {
    call.outcome.notes.emplace_back("the process is exiting, so the host ran every item, and nothing was compiled");
    code.is_compiled_for(devices::host()) ? run_on_host(code, call) : run_in_interpreter(code, call, ir::races::ignore);
  } else {
    call.wanted.only_host() ? run_on_host(code, call) : run_on_devices(code, call);
    if (call.outcome.compilations > 0) devices::watch_for_exit();
  }
}

}  // namespace yoke::runtime
