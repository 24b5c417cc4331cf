#include "sharing/round.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <yoke/error.hpp>

#include "helper_threads.hpp"
#include "host/threads.hpp"
#include "observe/timeline.hpp"
#include "opencl/signal_guard.hpp"
#include "sharing/board.hpp"

namespace yoke::runtime {
namespace {

using support::clock;
using support::seconds_between;

struct round_context {
  const variant& code;
  const launch& call;
  const launch_buffers& buffers;
  const scheduler::workload& work;
  board& shared;
  bool has_siblings;
};

/// One device's part in a round. It keeps as many chunks in flight as the device's depth, and retires them in order.
class worker {
 public:
  worker(const round_context& round, std::size_t index, participant& own, const scheduler::device_model& model,
         scheduler::interval planned, scheduler::observation& seen)
      : round_(round),
        index_(index),
        own_(own),
        model_(model),
        seen_(seen),
        predicted_item_seconds_(cost_of(round.work, model, planned, scheduler::horizon::this_launch).seconds() /
                                static_cast<double>(planned.size())) {}

  void run() noexcept {
    try {
      try {
        if (own_.data) own_.data->open(round_.has_siblings, fetched_);
        while (step()) {
        }
      } catch (const data_lost_error&) {
        throw;
      } catch (const device_error& failure) {
        fail(failure.what());
      }
    } catch (...) {
      round_.shared.abort(std::current_exception());
      wind_down();
    }
    leave();
  }

  void leave() { round_.shared.leave(share_, fetched_); }

 private:
  struct flight {
    placed_chunk chunk;
    bool ends_what_was_taken;
    std::unique_ptr<devices::running_chunk> running{};
    clock::time_point started = clock::now();
  };

  /// False when the worker has nothing more to do.
  bool step() {
    while (!flying_.empty() && flying_.front().running->ready()) retire();
    const bool has_room = flying_.size() < model_.depth;
    if (has_room && taken_.size() == 0) taken_ = round_.shared.take(index_, flying_.empty()).value_or(ir::interval{});
    if (taken_.size() == 0 && flying_.empty()) return false;
    has_room&& taken_.size() > 0 ? start() : retire();
    return true;
  }

  /// All that was taken, or as much as the device's memory holds. Items can span far more memory than their neighbours.
  placed_chunk cut() {
    for (std::int64_t items = taken_.size();; items /= 2) {
      ir::footprint regions = round_.code.footprint(round_.call, taken_.first, taken_.first + items);
      if (items > 1 && own_.data && !own_.data->holds(regions)) continue;
      taken_.first += items;
      return {{taken_.first - items, taken_.first}, std::move(regions)};
    }
  }

  void start() {
    std::list<flight> fresh;
    placed_chunk& chunk = fresh.emplace_back(flight{cut(), taken_.size() == 0}).chunk;
    const ir::interval items = chunk.items;
    for (const ir::alias_footprint& alias : chunk.regions) {
      chunk.reads |= ir::intervals_around(alias.reads);
      chunk.writes |= ir::intervals_around(alias.writes);
    }
    if (own_.data) own_.data->plan(chunk);
    while (!round_.shared.claim(index_, chunk, flying_.empty())) retire();

    const devices::running_chunk* before = flying_.empty() ? nullptr : flying_.back().running.get();
    flying_.splice(flying_.end(), fresh);
    own_.data ? own_.data->prepare(chunk, fetched_) : round_.buffers.before_host(chunk.regions, fetched_);
    flying_.back().running =
        own_.code->start({round_.call.bound, round_.call.range, items.first, items.last, &chunk.regions, chunk.places,
                          round_.has_siblings, !round_.call.given->in_place, before});
    // Nothing may follow a chunk that failed to start, since it might rely on that one's uploads.
    if (own_.data && flying_.back().running->ready()) {
      while (!flying_.empty()) retire();
    }
  }

  /// A little after the chunk should end, at the pace of the one before.
  [[nodiscard]] clock::time_point expected_end(const flight& oldest) const {
    const std::chrono::duration<double> seconds(1.1 * item_seconds_ * static_cast<double>(oldest.chunk.items.size()));
    return std::max(oldest.started, latest_.ended) +
           std::chrono::duration_cast<clock::duration>(
               std::min<std::chrono::duration<double>>(seconds, std::chrono::hours(1)));
  }

  void retire() {
    const placed_chunk& chunk = flying_.front().chunk;
    const devices::chunk_record record = flying_.front().running->finish(expected_end(flying_.front()));
    own_.data ? own_.data->commit(chunk) : round_.buffers.after_host(chunk.regions);
    account(chunk.items, record);
    round_.shared.finished(index_, chunk, flying_.front().ends_what_was_taken, record.ended);
    flying_.pop_front();
    round_.shared.report_progress();
  }

  /// Each stage of a chunk begins once the chunk before has left that stage.
  void account(ir::interval items, const devices::chunk_record& record) {
    const devices::chunk_record starts{.began = std::max(record.began, latest_.ended),
                                       .uploaded = std::max(record.began, latest_.uploaded),
                                       .computed = std::max(record.uploaded, latest_.computed),
                                       .ended = std::max(record.computed, latest_.ended)};
    latest_ = {.uploaded = std::max(record.uploaded, starts.uploaded),
               .computed = std::max(record.computed, starts.computed),
               .ended = std::max(record.ended, starts.ended)};
    seen_.add_chunk(model_, items.size(), seconds_between(starts.computed, latest_.computed));
    item_seconds_ = seconds_between(starts.began, latest_.ended) / static_cast<double>(items.size());
    share_.first = std::min(share_.first, items.first);
    share_.items += items.size();
    share_.seconds += seconds_between(starts.began, latest_.ended);
    share_.predicted_seconds = predicted_item_seconds_ * static_cast<double>(share_.items);
    share_.bytes_to_device += record.bytes_to_device;
    share_.bytes_from_device += record.bytes_from_device;
    ++share_.chunks;

    if (round_.call.wanted.trace_file.empty()) return;
    const std::string& id = own_.device->id();
    if (record.bytes_to_device > 0)
      trace(round_.call, id + " upload", starts.uploaded, latest_.uploaded, {{"bytes", record.bytes_to_device}});
    trace(round_.call, own_.data ? id + " compute" : "", starts.computed, latest_.computed,
          {{"first", items.first}, {"items", items.size()}});
    if (record.bytes_from_device > 0)
      trace(round_.call, id + " download", starts.ended, latest_.ended, {{"bytes", record.bytes_from_device}});
  }

  /// Returns the items that may have taken effect although they count as undone.
  ir::interval_set undo_flights(const std::string& reason) {
    ir::interval_set in_doubt;
    for (; !flying_.empty(); flying_.pop_back()) {
      const auto& [chunk, is_last, running, started] = flying_.back();
      const devices::aftermath left = running ? running->abandon() : devices::aftermath{};
      if (own_.data && !own_.data->roll_back(chunk, left, reason)) in_doubt.add(chunk.items);
      round_.shared.release(chunk);
    }
    return in_doubt;
  }

  /// After an error that is not the device's: the chunks that it has started still end.
  void wind_down() {
    try {
      while (!flying_.empty() && flying_.front().running) retire();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the launch throws the first error.
    }
    undo_flights("the launch ended with an error");
  }

  void fail(const std::string& reason) {
    own_.failed = true;
    ir::interval_set begun;
    for (const flight& undone : flying_) begun.add(undone.chunk.items);
    const ir::interval_set in_doubt = undo_flights(reason);
    round_.shared.failed(index_, {own_.device->id(), reason, begun.total()}, begun);
    own_.data->evacuate(fetched_);
    if (in_doubt.empty()) return;
    throw device_error(
        fmt::format("{} failed on {}: {}. It ran in place, so what the items at positions {} write is in "
                    "doubt.\nRestore that data, "
                    "and launch without in_place or leave the device out with YOKE_DEVICES.",
                    round_.call.source.prefix(), own_.device->id(), reason, describe(round_.call.for_user(in_doubt))));
  }

  const round_context& round_;
  std::size_t index_;
  participant& own_;
  const scheduler::device_model& model_;
  scheduler::observation& seen_;
  double predicted_item_seconds_;
  double item_seconds_ = model_.measured ? predicted_item_seconds_ : 0;
  ir::interval taken_{};  ///< From the policy, and not yet started.
  std::list<flight> flying_;
  devices::chunk_record latest_;
  fetch_count fetched_;
  share share_{.device = own_.device->id(), .first = round_.work.total, .chunks = 0};
};

}  // namespace

std::vector<scheduler::observation> run_round(const variant& code, launch& call, const launch_buffers& buffers,
                                              std::span<participant> devices, const scheduler::workload& work,
                                              const scheduler::decision& taken, scheduler::policy& policy) {
  std::vector<std::size_t> active;
  for (std::size_t k = 0; k < devices.size(); ++k) {
    if (taken.shares[k].size() > 0) active.push_back(k);
  }
  board shared(call, policy, active.size());
  const round_context round{code, call, buffers, work, shared, active.size() > 1};
  std::vector<scheduler::observation> seen(devices.size());
  std::list<worker> workers;
  for (const std::size_t k : active)
    workers.emplace_back(round, k, devices[k], taken.devices[k], taken.shares[k], seen[k]);

  // Some drivers compile again when they first launch.
  const devices::signal_guard guard;
  for (auto other = std::next(workers.begin()); other != workers.end(); ++other) {
    try {
      support::run_on_helper([other] { other->run(); });
    } catch (...) {
      shared.abort(std::current_exception());
      other->leave();
    }
  }
  devices::run_isolated([&] { workers.front().run(); });
  shared.close();
  return seen;
}

}  // namespace yoke::runtime
