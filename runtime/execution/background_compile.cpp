#include "execution/background_compile.hpp"

#include <algorithm>
#include <condition_variable>
#include <list>

#include "execution/preparation.hpp"
#include "execution/program_time.hpp"
#include "helper_threads.hpp"
#include "host/threads.hpp"
#include "launch/device_choice.hpp"
#include "process_hooks.hpp"

namespace yoke::runtime {
namespace {

using stage = device_preparation::stage;
using support::clock;

constinit std::atomic<bool> has_devices = false;
constinit std::atomic<bool> is_compiling = false;
/// The child of a fork has no helper, and perhaps a lock that one held.
constinit std::atomic<bool> is_forked = false;

/// Once the drivers are loaded, the next steps depend on which cards are this rank's.
bool waits_for_cards() { return cards_await_dealing() && devices::is_discovered(); }

class compile_queue {
 public:
  compile_queue() {
    support::after_fork([] { is_forked = true; });
  }

  /// Lists the kernel if it is not listed, and starts the helper if some step is due.
  void ask(kernel_state& code, const launch_request& call) {
    // Looking through the list takes microseconds, and what is due changes slowly.
    constexpr std::chrono::milliseconds between_looks(5);
    device_preparation& slot = code.usage.preparation_for(call.wanted);
    const std::lock_guard lock(mutex_);
    if (slot.now == stage::unasked) {
      requests_.push_back({code.weak_from_this(), &slot, preparation(call), call.wanted.build_after.has_value()});
      slot.now = stage::asked;
    } else if (clock::now() < next_look_) {
      return;
    }
    next_look_ = clock::now() + between_looks;
    if (is_compiling || !find_due_step().kernel) return;
    support::at_shutdown(support::shutdown_step::finish_build, [] { only().wait_until_idle(); });
    support::run_on_helper([this] { work(); });
    is_compiling = true;
  }

  /// The first result for a slot stands.
  void publish(device_preparation& slot, ready_devices found) {
    const std::lock_guard lock(mutex_);
    publish_locked(slot, std::move(found));
  }

  /// Never destroyed, since a helper uses it.
  static compile_queue& only() {
    static auto* const queue = new compile_queue;
    return *queue;
  }

 private:
  struct request {
    std::weak_ptr<kernel_state> kernel;
    device_preparation* slot;
    preparation progress;
    bool is_free;  ///< The user has said when to build, so the budget does not count.
  };

  struct due_step {
    std::shared_ptr<kernel_state> kernel{};  ///< Null if none is due.
    preparation* progress = nullptr;
    planned_step step{};
  };

  static void publish_locked(device_preparation& slot, ready_devices found) {
    if (slot.now == stage::ready) return;
    if (!found.able.empty()) has_devices = true;
    slot.result = std::move(found);
    slot.now = stage::ready;
    kernel_usage::end_all_verdicts();
  }

  /// Of the kernel that has taken the host longest, among those with a step that is affordable. Requests that need no
  /// more steps are ended on the way. No step may be running.
  due_step find_due_step() {
    const scheduler::program_times program = program_times();
    due_step best;
    if (waits_for_cards()) return best;
    for (auto each = requests_.begin(); each != requests_.end();) {
      const std::shared_ptr<kernel_state> kernel = each->kernel.lock();
      const bool is_wanted = kernel && each->slot->now != stage::ready;
      const std::optional<planned_step> step = is_wanted ? each->progress.next_step(*kernel) : std::nullopt;
      if (!step) {
        if (is_wanted) publish_locked(*each->slot, std::move(each->progress.found));
        each = requests_.erase(each);
        continue;
      }
      if (step->what >= planned_step::kind::probe) has_devices = true;
      if ((each->is_free || budget_.allows(step->cost, program)) &&
          (!best.kernel || kernel->usage.host_seconds() > best.kernel->usage.host_seconds()))
        best = {kernel, &each->progress, *step};
      ++each;
    }
    return support::process_is_closing() ? due_step() : best;
  }

  void work() {
    std::unique_lock lock(mutex_);
    for (due_step due = find_due_step(); due.kernel; due = find_due_step()) {
      lock.unlock();
      const scheduler::preparation_step taken = due.progress->take(due.step, *due.kernel);
      due.kernel.reset();  // It may be the last reference to the kernel's code.
      lock.lock();
      budget_.spend(taken);
    }
    is_compiling = false;
    idle_.notify_all();
  }

  void wait_until_idle() {
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [] { return !is_compiling; });
  }

  std::mutex mutex_;
  std::condition_variable idle_;
  std::list<request> requests_;
  clock::time_point next_look_{};
  scheduler::preparation_budget budget_{devices::host_has_spare_cpu() ? 0 : 1.0 / devices::host_thread_count()};
};

const ready_devices* if_ready(const device_preparation& slot) {
  return slot.now == stage::ready ? &slot.result : nullptr;
}

bool may_prepare(const settings& wanted) {
  return !is_forked && !support::process_is_closing() && launch_seconds() >= wanted.build_after.value_or(0);
}

}  // namespace

const ready_devices* look_for_devices(kernel_state& code, const launch_request& call) {
  const device_preparation& slot = code.usage.preparation_for(call.wanted);
  const double seconds = code.usage.take_unreported_seconds();
  if (seconds > 0) count_launch_seconds(seconds);
  if (slot.now == stage::ready) return &slot.result;
  if (seconds > 0 && slot.now == stage::unasked) recall_program(code, call.range.items());
  const bool has_news = seconds > 0 || (call.wanted.build_after && slot.now == stage::unasked);
  if (has_news && may_prepare(call.wanted)) compile_queue::only().ask(code, call);
  return if_ready(slot);
}

const ready_devices* look_for_devices_urgently(kernel_state& code, const launch_request& call, double penalty) {
  device_preparation& slot = code.usage.preparation_for(call.wanted);
  if (!may_prepare(call.wanted)) return nullptr;
  compile_queue::only().ask(code, call);
  const double wasted = code.usage.count_detour(penalty);
  preparation here(call);
  while (slot.now != stage::ready && !waits_for_cards()) {
    const std::optional<planned_step> step = here.next_step(code);
    if (step && step->cost.seconds > wasted) break;
    if (step) {
      here.take(*step, code);
    } else {
      compile_queue::only().publish(slot, std::move(here.found));
    }
  }
  return if_ready(slot);
}

const char* why_waiting(kernel_state& code, const launch_request& call) {
  return is_compiling && code.usage.preparation_for(call.wanted).now == stage::asked
             ? "the devices are still compiling"
             : "the program has not yet run for twenty times as long as a build takes";
}

bool auto_has_devices() { return has_devices.load(std::memory_order_relaxed); }

}  // namespace yoke::runtime
