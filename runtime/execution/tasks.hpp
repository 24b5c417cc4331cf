#pragma once

// Asynchronous launches, and their order: one follows each earlier one that writes what it touches, or reads what it
// writes. A launch that failed passes its error on to whatever next touches what it wrote, unless the program has seen
// that error or asked for it.

#include <functional>
#include <yoke/event.hpp>

#include "analysis/footprint.hpp"
#include "execution/ready_launch.hpp"

namespace yoke::runtime {

/// Addresses.
struct touched {
  ir::interval_set all;
  ir::interval_set written;
};

touched touched_by(const ir::footprint& regions);

/// Runs `body` on a helper, after `after` and the earlier tasks that it must follow. Sleeps while too many are pending.
/// With `joinable`, which `body` keeps, the launch may first run in one sequence with those of other tasks.
event start_task(std::function<report(remote_control&)> body, std::int64_t items, touched data,
                 std::span<const event> after, ready_launch* joinable = nullptr);

/// False if wait_for_tasks has nothing to do.
bool any_task_pending();
/// Sleeps until such an access is in order, and throws the error of a task that spoilt its data.
void wait_for_tasks(const touched& data);
/// Sleeps until no task uses the memory, which is about to be freed.
void outlast_tasks(ir::interval memory);
void wait_for_all_tasks();

/// For a launch's wait list. Throws the first error.
void wait_for_events(std::span<const event> earlier);

}  // namespace yoke::runtime
