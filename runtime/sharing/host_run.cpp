#include "sharing/host_run.hpp"

#include <algorithm>

#include "data/launch_buffers.hpp"
#include "decision.hpp"
#include "host/host_device.hpp"
#include "host/threads.hpp"
#include "observe/timeline.hpp"
#include "pace.hpp"
#include "sharing/fitness.hpp"

namespace yoke::runtime {
namespace {

using support::clock;
using support::seconds_between;

/// Runs one chunk, enters it in the report, and returns its seconds.
template <class Part>
double run_chunk(launch& call, ir::interval items, double predicted_seconds, const Part& part) {
  const clock::time_point began = clock::now();
  part(items.first, items.last);
  const clock::time_point ended = clock::now();
  call.add_share({.device = devices::host().id(),
                  .items = items.size(),
                  .first = items.first,
                  .seconds = seconds_between(began, ended),
                  .predicted_seconds = predicted_seconds});
  if (!call.wanted.trace_file.empty()) trace(call, "", began, ended, {{"first", items.first}, {"items", items.size()}});
  return seconds_between(began, ended);
}

/// Runs chunks of about the model's longest time, until the items end or `go_on(items, seconds)` is false after one.
template <class Part, class GoOn>
void run_paced(launch& call, ir::interval items, const scheduler::workload& work, const scheduler::device_model& model,
               const Part& part, const GoOn& go_on) {
  scheduler::pace speed(work, model, work.items);
  double now = 0;
  for (bool going = true; going && items.size() > 0;) {
    if (call.is_asked_to_stop()) call.throw_cancelled();
    const auto left = static_cast<double>(items.size());
    const ir::interval chunk{items.first,
                             items.size() <= speed.longest(now) ? items.last : items.first + speed.fitted(left, now)};
    speed.started(chunk.size(), now);
    const double seconds =
        run_chunk(call, chunk, model.measured ? model.item_seconds * static_cast<double>(chunk.size()) : 0, part);
    speed.finished(now += seconds);
    items.first = chunk.last;
    call.mark_done(chunk);
    call.report_progress(call.done.total());
    going = go_on(chunk.size(), seconds);
  }
}

class host_launch {
 public:
  host_launch(variant& code, launch& call)
      : code_(code), call_(call), compiled_(code.code_for(devices::host(), call)), buffers_(code, call, true) {
    if (buffers_.empty()) return;
    whole_ = code.footprint(call, 0, call.range.items());
    buffers_.refuse_loans(whole_, call);
  }

  void run_at_once(ir::interval items) {
    note(items.size(), run_chunk(call_, items, code_.automatic.expected_host_seconds(items.size()), *this));
    finish();
  }

  template <class GoOn>
  void run_in_chunks(ir::interval items, double most_seconds, const GoOn& go_on) {
    const scheduler::workload work{
        call_.range.items(), {items.first, items.last}, flexible_unit(call_), code_.irregular};
    scheduler::device_model model = model_of(devices::host(), code_, compiled_, call_, true);
    model.most_seconds = std::min(model.most_seconds, most_seconds);
    model = code_.learned.with(std::array{&devices::host()}, [&](const scheduler::history& known) {
      return corrected(known, work, {&model, 1}, false)[0];
    });
    run_paced(call_, items, work, model, *this, [&](std::int64_t count, double seconds) {
      note(count, seconds);
      return go_on();
    });
    finish();
  }

  void operator()(std::int64_t from, std::int64_t to) const {
    if (buffers_.empty()) return compiled_.run({call_.bound, call_.range, from, to});
    const bool is_whole = to - from == call_.range.items();
    const ir::footprint part = is_whole ? ir::footprint() : code_.footprint(call_, from, to);
    buffers_.before_host(is_whole ? whole_ : part, fetched_);
    compiled_.run({call_.bound, call_.range, from, to});
    buffers_.after_host(is_whole ? whole_ : part);
  }

 private:
  void note(std::int64_t items, double seconds) {
    items_ += items;
    seconds_ += seconds;
    code_.automatic.note_host_run(items, seconds);
  }

  void finish() {
    // Shorter launches would notice the cost of learning, and no device can help them.
    constexpr double worth_learning = 10e-6;
    count_fetches(fetched_, call_.outcome);
    if (seconds_ < worth_learning || !fetched_.empty()) return;
    code_.learned.with(std::array{&devices::host()}, [&](scheduler::history& known) {
      known.add_rate(call_.range.items(), 0, false, seconds_ / static_cast<double>(items_));
      known.at(call_.range.items()).seconds_since_trial += seconds_;
    });
    code_.learned.note_seconds(seconds_);
  }

  variant& code_;
  launch& call_;
  devices::executable& compiled_;
  launch_buffers buffers_;
  ir::footprint whole_;
  mutable fetch_count fetched_;
  std::int64_t items_ = 0;
  double seconds_ = 0;
};

}  // namespace

void run_on_host(variant& code, launch& call, ir::interval items) {
  host_launch host(code, call);
  call.is_watched() ? host.run_in_chunks(items, chunk_seconds, [] { return true; }) : host.run_at_once(items);
}

void finish_begun_items(variant& code, launch& call) {
  for (const ir::interval& items : call.begun - call.done) {
    host_launch(code, call).run_at_once(items);
    call.mark_done(items);
  }
}

const ready_devices* run_on_host_until_ready(variant& code, launch& call) {
  const ir::interval all{0, call.range.items()};
  readiness& state = code.automatic;
  const double expected = state.expected_host_seconds(all.size());
  const double patience = std::max(chunk_seconds, state.seconds_until_due(code, call));
  if (expected > 0 && expected < patience) {
    run_on_host(code, call, all);
    return nullptr;
  }
  const ready_devices* ready = nullptr;
  host_launch(code, call).run_in_chunks(all, patience, [&] {
    if (call.done.total() < all.size()) ready = state.look(code, call);
    return ready == nullptr;
  });
  return ready;
}

void run_in_parts(launch& call, const std::function<void(std::int64_t, std::int64_t)>& part) {
  const ir::interval all{0, call.range.items()};
  if (!call.is_watched()) {
    run_chunk(call, all, 0, part);
    return;
  }
  const scheduler::workload work{.total = all.size(), .items = {all.first, all.last}, .irregular = true};
  const scheduler::device_model model{
      .item_seconds = 1e-6, .fill = devices::host_thread_count(), .most_seconds = chunk_seconds};
  run_paced(call, all, work, model, part, [](std::int64_t /*items*/, double /*seconds*/) { return true; });
}

}  // namespace yoke::runtime
