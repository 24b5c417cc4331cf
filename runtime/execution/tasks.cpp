#include "execution/tasks.hpp"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <utility>
#include <yoke/error.hpp>

#include "data/buffer_state.hpp"
#include "execution/sequence.hpp"
#include "fork_gate.hpp"
#include "helper_threads.hpp"
#include "process_hooks.hpp"

/// All but `remote` and the constants is guarded by the queue's mutex.
struct yoke::detail::task {
  enum class stage : std::uint8_t { waiting, running, ended };

  struct predecessor {
    std::shared_ptr<task> earlier;
    bool passes_error;
  };

  std::function<report(runtime::remote_control&)> body;
  runtime::ready_launch* joinable = nullptr;
  std::int64_t items = 0;
  runtime::touched data;
  std::vector<predecessor> after;
  runtime::remote_control remote;
  stage now = stage::waiting;
  report outcome;
  std::exception_ptr error;
  bool error_is_known = false;
  bool is_joined = false;  ///< Only while a sequence is gathered.
};

namespace yoke::runtime {
namespace {

using detail::task;

bool has_ended(const task& launch) { return launch.now == task::stage::ended; }
bool may_join(const task& launch) {
  return launch.joinable != nullptr && !launch.joinable->ran && !launch.remote.cancelled;
}
bool must_follow(const touched& later, const task& earlier) {
  return later.all.overlaps(earlier.data.written) || later.written.overlaps(earlier.data.all);
}

/// An error as whatever follows its launch gets it. The items that a cancelled one lists are not the follower's.
std::exception_ptr passed_on(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const cancelled_error& stopped) {
    if (stopped.finished.empty()) return error;
    return std::make_exception_ptr(
        cancelled_error(std::string(stopped.what()) + " What depends on it has not run either.", {}));
  } catch (...) {
    return error;
  }
}

constinit std::atomic<bool> any_listed = false;

class task_queue {
 public:
  void add(const std::shared_ptr<task>& added) {
    constexpr std::ptrdiff_t most_pending = 256;
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] {
      return std::ranges::count_if(listed_, [](auto& any) { return !has_ended(*any); }) < most_pending;
    });
    for (const std::shared_ptr<task>& earlier : listed_) {
      if (!must_follow(added->data, *earlier)) continue;
      added->after.push_back({earlier, added->data.all.overlaps(earlier->data.written) && !earlier->error_is_known});
    }
    listed_.push_back(added);
    any_listed = true;
    recruit();
  }

  /// Returns the lock.
  template <class Selects>
  std::unique_lock<support::mutex> wait_for(const Selects& selects) {
    std::unique_lock lock(mutex);
    // Tasks that other threads add meanwhile are no concern of this one's.
    std::vector<std::shared_ptr<task>> awaited;
    std::ranges::copy_if(listed_, std::back_inserter(awaited),
                         [&](auto& any) { return !has_ended(*any) && selects(*any); });
    if (!awaited.empty()) refuse_inside_progress("an asynchronous launch is awaited");
    for (const std::shared_ptr<task>& launch : awaited) changed.wait(lock, [&] { return has_ended(*launch); });
    return lock;
  }

  /// The first error among the tasks that wrote there, all of which are known from now on.
  std::exception_ptr take_error(const ir::interval_set& addresses) {
    std::exception_ptr first;
    for (const std::shared_ptr<task>& launch : listed_) {
      if (!launch->error || launch->error_is_known || !addresses.overlaps(launch->data.written)) continue;
      launch->error_is_known = true;
      if (!first) first = passed_on(launch->error);
    }
    forget_ended();
    return first;
  }

  void forget_ended() {
    listed_.remove_if([](const auto& any) { return has_ended(*any) && (!any->error || any->error_is_known); });
    any_listed = !listed_.empty();
  }

  /// In the child of a fork, which has none of the threads that ran them or waited for them.
  void abandon_pending() {
    std::construct_at(&changed);
    workers_ = 0;
    for (const std::shared_ptr<task>& launch : listed_) {
      if (std::exchange(launch->now, task::stage::ended) == task::stage::ended) continue;
      abandoned_.push_back(launch);
      launch->error = std::make_exception_ptr(
          usage_error("an asynchronous launch had not ended when this process was forked, and goes on only in the "
                      "parent.\nWait for it before the fork."));
    }
  }

  support::mutex mutex;
  std::condition_variable_any changed;

 private:
  std::shared_ptr<task> next_ready() {
    const auto ready = std::ranges::find_if(listed_, [](const auto& any) {
      return any->now == task::stage::waiting &&
             std::ranges::all_of(any->after, [](const auto& before) { return has_ended(*before.earlier); });
    });
    return ready == listed_.end() ? nullptr : *ready;
  }

  void recruit() {
    constexpr int most_workers = 8;
    if (workers_ == most_workers || next_ready() == nullptr) return;
    support::run_on_helper([this] { work(); });
    ++workers_;
  }

  /// Those that could begin once the ones before them here have ended.
  std::vector<task*> followers_of(task& first) {
    constexpr std::size_t most_joined = 128;
    std::vector<task*> joined{&first};
    const auto is_no_bar = [&](const task::predecessor& before) {
      return (has_ended(*before.earlier) && !before.earlier->error) || before.earlier->is_joined;
    };
    first.is_joined = true;
    for (const std::shared_ptr<task>& next : listed_) {
      if (joined.size() == most_joined) break;
      if (next->now != task::stage::waiting || !may_join(*next) || !std::ranges::all_of(next->after, is_no_bar))
        continue;
      next->is_joined = true;
      joined.push_back(next.get());
    }
    for (task* own : joined) own->is_joined = false;
    return joined;
  }

  /// If the task is a short launch on an accelerator, sends it off with others and waits once. Their bodies follow as
  /// usual, and only conclude them.
  void run_with_followers(task& first, std::unique_lock<support::mutex>& lock) {
    if (!may_join(first)) return;
    lock.unlock();
    const bool leads = may_lead_sequence(*first.joinable);
    lock.lock();
    if (!leads) return;
    const std::vector<task*> joined = followers_of(first);
    std::vector<ready_launch*> launches;
    launches.reserve(joined.size());
    for (task* own : joined) {
      own->now = task::stage::running;
      launches.push_back(own->joinable);
    }
    recruit();
    lock.unlock();
    run_as_sequence(launches);
    lock.lock();
    for (task* own : std::span(joined).subspan(1)) own->now = task::stage::waiting;
  }

  void work() {
    std::unique_lock lock(mutex);
    while (const std::shared_ptr<task> launch = next_ready()) {
      launch->now = task::stage::running;
      std::exception_ptr error = inherited_error(*launch);
      if (!error) run_with_followers(*launch, lock);
      recruit();
      auto body = std::exchange(launch->body, nullptr);
      lock.unlock();
      report outcome;
      try {
        if (!error) outcome = body(launch->remote);
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      launch->outcome = std::move(outcome);
      launch->error = std::move(error);
      launch->now = task::stage::ended;
      forget_ended();
      changed.notify_all();
      // What the body holds may be a buffer, whose destructor waits for its tasks.
      lock.unlock();
      body = nullptr;
      lock.lock();
    }
    --workers_;
  }

  /// The task takes over the error and the data that it spoilt, so that a chain of failures is listed once.
  static std::exception_ptr inherited_error(task& launch) {
    std::exception_ptr error;
    for (const auto& [earlier, passes_error] : std::exchange(launch.after, {})) {
      if (!passes_error || !earlier->error) continue;
      if (!error) error = passed_on(earlier->error);
      if (std::exchange(earlier->error_is_known, true)) continue;
      launch.data.written |= earlier->data.written;
    }
    return error;
  }

  /// Those that have not ended, and those whose error the program has not seen, in the order of their start.
  std::list<std::shared_ptr<task>> listed_;
  std::vector<std::shared_ptr<task>> abandoned_;  ///< They are kept, since a body must not end under the lock.
  int workers_ = 0;
};

/// Never destroyed, since helpers use it.
task_queue& queue() {
  static auto* const only = [] {
    support::after_fork([] { queue().abandon_pending(); });
    return new task_queue;
  }();
  return *only;
}

}  // namespace

touched touched_by(const ir::footprint& regions) {
  touched data;
  for (const ir::alias_footprint& alias : regions) {
    data.written |= ir::intervals_around(alias.writes);
    data.all |= ir::intervals_around(alias.reads);
  }
  data.all |= data.written;
  return data;
}

event start_task(std::function<report(remote_control&)> body, std::int64_t items, touched data,
                 std::span<const event> after, ready_launch* joinable) {
  support::at_shutdown(support::shutdown_step::finish_launches, wait_for_all_tasks);
  auto added = std::make_shared<task>();
  added->body = std::move(body);
  added->joinable = joinable;
  added->items = items;
  added->data = std::move(data);
  for (const event& earlier : after) {
    if (earlier.task()) added->after.push_back({earlier.task(), true});
  }
  queue().add(added);
  // Nobody would wait for it any more.
  if (support::process_is_closing()) wait_for_all_tasks();
  return event(added);
}

void wait_for_events(std::span<const event> earlier) {
  try {
    for (const event& launch : earlier) launch.wait();
  } catch (...) {
    std::rethrow_exception(passed_on(std::current_exception()));
  }
}

bool any_task_pending() { return any_listed; }

void wait_for_tasks(const touched& data) {
  const auto lock = queue().wait_for([&](const task& earlier) { return must_follow(data, earlier); });
  if (const std::exception_ptr error = queue().take_error(data.all)) std::rethrow_exception(error);
}

void outlast_tasks(ir::interval memory) {
  const auto lock = queue().wait_for([&](const task& any) { return any.data.all.overlaps(memory); });
  queue().take_error(memory);
}

void wait_for_all_tasks() {
  // A progress function may be what called exit().
  if (any_listed && !is_inside_progress()) queue().wait_for([](const task& /*any*/) { return true; });
}

}  // namespace yoke::runtime

namespace yoke {

using runtime::queue;

report event::wait() const {
  if (!task_) return {};
  std::unique_lock lock(queue().mutex);
  if (!runtime::has_ended(*task_)) runtime::refuse_inside_progress("an event is awaited");
  queue().changed.wait(lock, [&] { return runtime::has_ended(*task_); });
  if (!task_->error) return task_->outcome;
  task_->error_is_known = true;
  queue().forget_ended();
  std::rethrow_exception(task_->error);
}

bool event::done() const {
  std::unique_lock lock(queue().mutex);
  if (!task_ || !runtime::has_ended(*task_)) return !task_;
  if (!task_->error || task_->error_is_known) return true;
  // A view's memory may be freed from now on, and the error must not strike whatever comes to lie there.
  lock.unlock();
  ir::interval_set buffers;
  for (const auto& buffer : runtime::buffer_state::all()) buffers.add(buffer->bytes);
  lock.lock();
  task_->data = {.all = task_->data.all & buffers, .written = task_->data.written & buffers};
  task_->error_is_known = task_->error_is_known || task_->data.written.empty();
  queue().forget_ended();
  return true;
}

double event::progress() const {
  const std::lock_guard lock(queue().mutex);
  if (!task_ || (runtime::has_ended(*task_) && !task_->error)) return 1;
  return static_cast<double>(task_->remote.items_done) / static_cast<double>(std::max<std::int64_t>(task_->items, 1));
}

void event::cancel() const {
  if (task_) task_->remote.cancelled = true;
}

}  // namespace yoke
