// The stand-in's streams and events.

#include <utility>

#include "stand_in/state.hpp"

// NOLINTBEGIN(readability-identifier-naming): the driver's own names.
struct CUstream_st {
  CUctx_st* context = nullptr;
  std::deque<stand_in::queued> commands;
};

struct CUevent_st {
  CUctx_st* context = nullptr;
  bool keeps_time = false;
  std::shared_ptr<stand_in::mark> latest;
};
// NOLINTEND(readability-identifier-naming)

namespace stand_in {
namespace {

live_objects<CUstream_st>& streams() {
  static auto* const all = new live_objects<CUstream_st>;
  return *all;
}

live_objects<CUevent_st>& events() {
  static auto* const all = new live_objects<CUevent_st>;
  return *all;
}

void run_next(CUstream_st& on) {
  const queued next = std::move(on.commands.front());
  on.commands.pop_front();
  next.action();
}

void run_up_to(const mark& end) {
  while (!end.reached) run_next(*end.in);
}

/// CUDA takes an event that was never recorded for one that is over, which hides a mistake.
const std::shared_ptr<mark>& mark_of(CUevent_st* event) {
  require(events()[event].latest != nullptr, "an event is used that was never recorded");
  return event->latest;
}

}  // namespace

void enqueue(CUstream_st* on, std::function<void()> action, std::vector<std::shared_ptr<void>> uses) {
  streams()[on].commands.push_back({std::move(action), std::move(uses)});
}

void run_all_of(CUstream_st* on) {
  while (!streams()[on].commands.empty()) run_next(*on);
}

void drop_commands_if_lost(const CUctx_st& context) {
  if (!context.is_lost) return;
  for (CUstream_st* each : streams().alive) {
    if (each->context == &context) each->commands.clear();
  }
}

status cuCtxSynchronize() {
  return in_current_context(__func__, [&](CUctx_st& own) {
    for (CUstream_st* each : streams().alive) {
      if (each->context == &own) run_all_of(each);
    }
    return status::success;
  });
}

status cuStreamCreate(CUstream_st** made, unsigned /*flags*/) {
  return in_current_context(__func__, [&](CUctx_st&) {
    *made = streams().add();
    return status::success;
  });
}

status cuStreamDestroy_v2(CUstream_st* stream) {
  const std::lock_guard lock(the_lock());
  run_all_of(stream);
  return streams().remove(stream);
}

status cuStreamSynchronize(CUstream_st* stream) {
  return in_current_context(__func__, [&](CUctx_st&) {
    run_all_of(stream);
    return status::success;
  });
}

status cuStreamWaitEvent(CUstream_st* stream, CUevent_st* event, unsigned /*flags*/) {
  return in_current_context(__func__, [&](CUctx_st&) {
    enqueue(stream, [end = mark_of(event)] { run_up_to(*end); });
    return status::success;
  });
}

status cuEventCreate(CUevent_st** made, unsigned flags) {
  return in_current_context(__func__, [&](CUctx_st&) {
    *made = events().add();
    (*made)->keeps_time = (flags & event_without_timing) == 0;
    ++control().events;
    return status::success;
  });
}

status cuEventDestroy_v2(CUevent_st* event) { return events().remove(event); }

status cuEventRecord(CUevent_st* event, CUstream_st* stream) {
  return in_current_context(__func__, [&](CUctx_st&) {
    const auto here = events()[event].latest = std::make_shared<mark>(mark{stream});
    enqueue(stream, [here] { here->reached = std::chrono::steady_clock::now(); });
    return status::success;
  });
}

status cuEventQuery(CUevent_st* event) {
  return in_current_context(__func__, [&](CUctx_st&) {
    mark& end = *mark_of(event);
    if (std::exchange(end.was_asked_for, true)) run_up_to(end);
    return end.reached ? status::success : status::not_ready;
  });
}

status cuEventSynchronize(CUevent_st* event) {
  return in_current_context(__func__, [&](CUctx_st&) {
    run_up_to(*mark_of(event));
    return status::success;
  });
}

status cuEventElapsedTime(float* milliseconds, CUevent_st* first, CUevent_st* last) {
  return in_current_context(__func__, [&](CUctx_st&) {
    if (!events()[first].keeps_time || !events()[last].keeps_time) return invalid_handle;
    if (!mark_of(first)->reached || !mark_of(last)->reached) return status::not_ready;
    *milliseconds = std::chrono::duration<float, std::milli>(*last->latest->reached - *first->latest->reached).count();
    return status::success;
  });
}

}  // namespace stand_in
