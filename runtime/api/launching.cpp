#include "api/launching.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <yoke/error.hpp>

#include "accelerator/signal_guard.hpp"
#include "api/batch_queue.hpp"
#include "api/open_batches.hpp"
#include "data/launch_buffers.hpp"
#include "execution/tasks.hpp"
#include "fork_gate.hpp"
#include "launch/observer.hpp"
#include "ranks/ranks.hpp"

namespace yoke::runtime {
namespace {

thread_local workspace* spare_workspace = nullptr;

void show_printed(ir::print_log& log, const launch& call) {
  if (!call.prints) return;
  const ir::print_log::output printed = log.take_output();
  fmt::print("{}", printed.text);
  (void)std::fflush(stdout);
  if (!printed.is_whole)
    fmt::print(stderr, "{} prints more than is shown.\nPrint for fewer items, under yoke::if_.\n",
               call.source.prefix());
}

void run_bound(kernel_state& code, launch& call, workspace& space, bool has_run = false) {
  try {
    if (!has_run) ranks::dispatch(code, call);
  } catch (const error&) {
    show_printed(space.printed, call);
    throw;
  }
  show_printed(space.printed, call);
  if (code.kernel.guards) space.faults.throw_if_any(code.kernel, call.bound, call.source);
}

report run_alone(const detail::index_space& items, const options& given, detail::site where, code_finder prepare) {
  return ranks::telling_others([&] {
    launch call = open_launch(items, given, where);
    wait_for_events(given.after);
    return carry_out(call, [&] {
      const borrowed_workspace space;
      const std::shared_ptr<kernel_state> code = prepare(*space, call);
      await_earlier_launches(*code, call);
      run_bound(*code, call, *space);
    });
  });
}

report run_in_order(const detail::index_space& items, const options& given, detail::site where, code_finder prepare,
                    bool may_wait) {
  batch_queue* const batch = own_batch();
  if (batch == nullptr) return run_alone(items, given, where, prepare);
  if (batch_queue::takes(given)) return batch->launch(items, given, where, prepare, may_wait);
  batch->settle();
  return batch->count(run_alone(items, given, where, prepare));
}

}  // namespace

borrowed_workspace::borrowed_workspace()
    : held_(spare_workspace != nullptr ? std::exchange(spare_workspace, nullptr) : new workspace) {}

borrowed_workspace::~borrowed_workspace() {
  thread_local const struct reaper {
    ~reaper() { delete std::exchange(spare_workspace, nullptr); }
  } at_thread_exit;
  held_->recorded.owners.clear();
  delete std::exchange(spare_workspace, held_);
}

ir::box checked_range(const detail::index_space& items, const ir::origin& source) {
  for (unsigned d = 0; d < ir::dimensions; ++d) {
    if (items.last[d] <= items.first[d]) return {{0, 0, 0}, {0, 0, 0}};
  }
  std::int64_t count = 1;
  for (unsigned d = 0; d < ir::dimensions; ++d) {
    std::int64_t extent = 0;
    if (__builtin_sub_overflow(items.last[d], items.first[d], &extent) ||
        __builtin_mul_overflow(count, extent, &count)) {
      throw usage_error(source.prefix() + " has a range of 2^63 items or more.\nCheck the range's bounds.");
    }
  }
  return {items.first, items.last};
}

launch open_launch(const detail::index_space& items, const options& given, detail::site where) {
  const ir::origin source{given.name, where};
  if (ir::is_tracing()) {
    throw usage_error(source.prefix() +
                      " is launched inside another kernel.\nUse yoke::for_ or yoke::range2 there, or give the "
                      "outer lambda a std::int64_t index, which makes it plain C++.");
  }
  if (support::fork_cut_work_short()) {
    throw usage_error(source.prefix() +
                      " is launched in a process that was forked while another thread was compiling.\nFork before the "
                      "first launch, or call exec in the child.");
  }
  if (is_inside_progress()) refuse_inside_progress(source.prefix() + " is launched");
  return {{source, &given, read_settings(given, source), items.rank, checked_range(items, source)}};
}

report carry_out(launch& call, support::function_ref<void()> run, const std::optional<time_span>& ran) {
  const launch_observer observer(call, ran);
  const auto conclude = [&](bool succeeded) {
    devices::mend_signals();
    count_in_users_items(call.outcome, call);
    if (call.given->report_to != nullptr) *call.given->report_to = call.outcome;
    if (!call.wanted.explain) return;
    fmt::print(stderr, "{} {}\n{}", call.source.prefix(),
               succeeded ? fmt::format("ran {} items", call.for_user(call.range.items())) : "ended with an error",
               to_string(call.outcome));
  };
  try {
    if (call.range.items() > 0) {
      if (call.is_asked_to_stop()) call.throw_cancelled();
      run();
      call.report_progress(call.range.items());
    } else {
      ranks::run_on_each(call, [] {});
    }
  } catch (...) {
    conclude(false);
    throw;
  }
  conclude(true);
  return std::move(call.outcome);
}

std::shared_ptr<kernel_state> bind(program& code, workspace& space, launch& call, const users_checks* users) {
  std::vector<std::uint64_t>& values = space.recorded.values;
  std::vector<detail::memory>& arrays = space.recorded.arrays;
  for (detail::memory& array : arrays) {
    if (ir::print_log::is_placeholder(array)) {
      array = space.printed.open(call.range, users != nullptr);
      call.prints = true;
    }
    if (array.life.has_ended()) ir::refuse_freed(call.source.prefix());
    values.push_back(static_cast<std::uint64_t>(array.count));
  }
  call.bound = {values, arrays};
  ir::find_layout(space.layout, call.rank, call.range, arrays);
  std::shared_ptr<kernel_state> chosen = code.kernel_for(values, space.layout, call.source)->variant_for(call, users);
  if (chosen->kernel.guards) {
    space.faults.bind(chosen->kernel, call.range, users != nullptr ? std::optional(users->items) : std::nullopt, values,
                      arrays);
    call.bound = {values, arrays};
  }
  return chosen;
}

report run_now(const detail::index_space& items, const options& given, detail::site where, code_finder prepare) {
  return run_in_order(items, given, where, prepare, false);
}

report run_or_queue(const detail::index_space& items, const options& given, detail::site where, code_finder prepare) {
  return run_in_order(items, given, where, prepare, true);
}

report run_held(held_launch& own) {
  return carry_out(
      *own.call, [&] { run_bound(*own.code, *own.call, own.space, own.ready.ran.has_value()); }, own.ready.ran);
}

event run_later(const detail::index_space& items, const options& given, detail::site where, std::shared_ptr<void> owner,
                code_finder prepare) {
  if (ranks::thread_role() != ranks::role::alone) {
    // Only this thread can reach the other ranks.
    report outcome = run_now(items, given, where, prepare);
    return start_task([outcome](remote_control& /*remote*/) { return outcome; }, 0, {}, {});
  }
  const auto own = std::make_shared<held_launch>(held_launch{given});
  own->given.after.clear();
  launch& call = own->call.emplace(open_launch(items, own->given, where));
  touched data;
  if (call.range.items() > 0) {
    own->bind_to(prepare(own->space, call));
    settle_batches(*own->code, call);
    const ir::footprint regions = own->code->footprint(call, 0, call.range.items());
    launch_buffers(*own->code, call, launch_buffers::which::needing_care).refuse_loans(regions, call);
    data = touched_by(regions);
  }
  const auto body = [own, kept = std::move(owner)](remote_control& remote) {
    // Once it has begun among others, it is too late to cancel it.
    if (!own->ready.ran && own->call->begun.empty()) own->call->remote = &remote;
    return run_held(*own);
  };
  const bool may_join = own->code && !own->given.progress && !own->given.stop.stop_possible();
  return start_task(body, call.range.items(), std::move(data), given.after, may_join ? &own->ready : nullptr);
}

}  // namespace yoke::runtime
