#include "execution/host_run.hpp"

#include <algorithm>

#include "data/launch_buffers.hpp"
#include "decision.hpp"
#include "execution/fitness.hpp"
#include "execution/program_time.hpp"
#include "host/host_device.hpp"
#include "host/threads.hpp"
#include "launch/timeline.hpp"
#include "pace.hpp"
#include "programs/device_rating.hpp"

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
  add_share(call.outcome, {.device = devices::host().id(),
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
  host_launch(kernel_state& code, launch& call)
      : code_(code),
        call_(call),
        compiled_(code.code_for(devices::host(), call)),
        buffers_(code, call, launch_buffers::which::needing_care) {
    if (buffers_.empty()) return;
    whole_ = code.footprint(call, 0, call.range.items());
    buffers_.refuse_loans(whole_, call);
  }

  void run_at_once(ir::interval items) {
    note(items.size(), run_chunk(call_, items, code_.usage.expected_host_seconds(items.size()), *this));
    finish();
  }

  /// `go_on` gets the seconds that the rest should take.
  template <class GoOn>
  void run_in_chunks(ir::interval items, double most_seconds, const GoOn& go_on) {
    const scheduler::workload work{call_.range.items(), items, flexible_unit(call_), code_.irregular};
    scheduler::device_model model =
        model_of(devices::host(), compiled_, call_, guess_item_seconds_roughly(code_.traits));
    model.most_seconds = std::min(model.most_seconds, most_seconds);
    model = code_.learned.with(std::array{&devices::host()}, [&](const scheduler::history& known) {
      return corrected(known, work, {&model, 1}, false)[0];
    });
    run_paced(call_, items, work, model, *this, [&](std::int64_t count, double seconds) {
      note(count, seconds);
      // The first few items say little about all the rest.
      constexpr double furthest = 50;
      const double left = static_cast<double>(items.size() - items_) / static_cast<double>(items_);
      return go_on(computing_ * std::min(left, furthest));
    });
    finish();
  }

  void operator()(std::int64_t from, std::int64_t to) const {
    if (buffers_.empty()) return compiled_.run({call_.bound, call_.range, from, to});
    const bool is_whole = to - from == call_.range.items();
    const ir::footprint part = is_whole ? ir::footprint() : code_.footprint(call_, from, to);
    const clock::time_point began = clock::now();
    buffers_.before_host(is_whole ? whole_ : part, fetched_);
    fetching_ = seconds_between(began, clock::now());
    compiled_.run({call_.bound, call_.range, from, to});
    buffers_.after_host(is_whole ? whole_ : part);
  }

 private:
  void note(std::int64_t items, double seconds) {
    items_ += items;
    computing_ += seconds - fetching_;
    code_.usage.note_host_run(items, seconds - fetching_, call_.wanted.automatic ? seconds : 0);
  }

  void finish() {
    // Shorter launches would notice the cost of learning, and no device can help them.
    constexpr double worth_learning = 10e-6;
    count_fetches(call_.outcome, fetched_);
    if (computing_ < worth_learning && fetched_.empty()) return;
    code_.learned.with(std::array{&devices::host()}, [&](scheduler::history& known) {
      known.add_rate(call_.range.items(), 0, false, computing_ / static_cast<double>(items_));
      known.at(call_.range.items()).seconds_since_trial += computing_;
    });
    code_.learned.note_seconds(computing_);
  }

  kernel_state& code_;
  launch& call_;
  devices::executable& compiled_;
  launch_buffers buffers_;
  ir::footprint whole_;
  mutable fetch_count fetched_;
  mutable double fetching_ = 0;  ///< The seconds of the latest chunk that went to fetching.
  std::int64_t items_ = 0;
  double computing_ = 0;
};

}  // namespace

void run_on_host(kernel_state& code, launch& call, ir::interval items) {
  host_launch host(code, call);
  if (!call.is_watched()) return host.run_at_once(items);
  host.run_in_chunks(items, chunk_seconds, [](double /*seconds_left*/) { return true; });
}

void finish_begun_items(kernel_state& code, launch& call) {
  for (const ir::interval& items : call.begun - call.done) {
    host_launch(code, call).run_at_once(items);
    call.mark_done(items);
  }
}

void run_on_host_while(kernel_state& code, launch& call, support::function_ref<bool(double)> go_on) {
  const ir::interval all{0, call.range.items()};
  const double expected = code.usage.expected_host_seconds(all.size());
  // Nothing happens before the time that the user has set.
  const double longest = std::max(chunk_seconds, call.wanted.build_after.value_or(0) - launch_seconds());
  if (expected > 0 && expected < longest) return run_on_host(code, call, all);
  host_launch(code, call).run_in_chunks(all, longest, go_on);
}

void run_in_parts(launch& call, const std::function<void(std::int64_t, std::int64_t)>& part) {
  const ir::interval all{0, call.range.items()};
  if (!call.is_watched()) {
    run_chunk(call, all, 0, part);
    return;
  }
  const scheduler::workload work{.total = all.size(), .items = all, .irregular = true};
  const scheduler::device_model model{
      .item_seconds = 1e-6, .fill = devices::host_thread_count(), .most_seconds = chunk_seconds};
  run_paced(call, all, work, model, part, [](std::int64_t /*items*/, double /*seconds*/) { return true; });
}

}  // namespace yoke::runtime
