#include "execution/workers.hpp"

#include <list>

namespace yoke::runtime {
namespace {

using support::clock;

/// Keeps as many chunks in flight as the memory plan allows, so that the copies of one overlap with the kernel of
/// another, and retires them in order.
class accelerator_worker {
 public:
  explicit accelerator_worker(worker_context& context)
      : context_(context),
        queue_(context.queue),
        data_(*context.own.data),
        compiled_(static_cast<devices::accelerator_code&>(*context.own.code)) {}

  void run() {
    try {
      data_.open(context_.own.link, context_.buffers, context_.has_siblings, context_.fetched);
      while (step()) {
      }
      data_.close();
    } catch (const data_lost_error&) {
      wind_down();
      throw;
    } catch (const device_error& failure) {
      fail(failure);
    } catch (...) {
      wind_down();
      throw;
    }
  }

 private:
  struct flight {
    flight(devices::chunk_plan plan, bool is_last) : chunk{std::move(plan)}, ends_what_was_taken(is_last) {}

    placed_chunk chunk;
    bool ends_what_was_taken;
    chunk_claim claim{chunk.plan.regions, chunk.plan.transfers};
    std::optional<devices::chunk_run> running{};
  };

  /// False when the worker has nothing more to do.
  bool step() {
    // Where devices share, the policy must know all that has ended. A device alone needs its next chunk first, since
    // delivering results takes time in which its link would idle.
    for (bool may_retire = true; may_retire && !flying_.empty() && flying_.front().running->has_ended();
         may_retire = context_.has_siblings)
      retire();
    const bool has_room = flying_.size() < data_.plan.depth;
    if (has_room && taken_.size() == 0) taken_ = queue_.take(context_.index, flying_.empty()).value_or(ir::interval{});
    if (has_room && taken_.size() > 0) {
      start();
    } else if (!flying_.empty()) {
      retire();
    } else {
      return false;
    }
    return true;
  }

  /// All that was taken, or as much as the device's memory holds. Items can span far more memory than their neighbours.
  devices::chunk_plan plan_next() {
    for (std::int64_t items = taken_.size();; items /= 2) {
      ir::footprint regions = context_.code.footprint(context_.call, taken_.first, taken_.first + items);
      if (items > 1 && !data_.holds(regions)) continue;
      taken_.first += items;
      return plan_chunk(context_.call, data_.plan, compiled_.shapes(), {taken_.first - items, taken_.first},
                        std::move(regions), context_.has_siblings);
    }
  }

  void start() {
    devices::chunk_plan plan = plan_next();
    std::list<flight> fresh;
    flight& next = fresh.emplace_back(std::move(plan), taken_.size() == 0);
    while (!queue_.claim(context_.index, next.claim, flying_.empty())) retire();
    flying_.splice(flying_.end(), fresh);
    if (context_.has_siblings) data_.fetch_borders(context_.code, context_.call, next.chunk.plan, context_.fetched);
    data_.prepare(next.chunk, context_.fetched);
    next.running.emplace(data_.link(), compiled_, next.chunk.plan, next.chunk.placements, context_.call.bound);
    // Nothing may follow a chunk that failed to start, since it might rely on that one's uploads.
    if (next.running->failed_to_start()) {
      while (!flying_.empty()) retire();
    }
  }

  void retire() {
    flight& oldest = flying_.front();
    const ir::interval items = oldest.chunk.plan.items;
    const devices::chunk_record record =
        oldest.running->finish(context_.account.expected_end(items, oldest.running->started()));
    data_.commit(oldest.chunk);
    context_.account.add(items, record);
    queue_.finished(context_.index, items, oldest.claim, oldest.ends_what_was_taken, record.ended);
    flying_.pop_front();
    queue_.report_progress();
  }

  /// The chunks before one that could not be started still end, since they may be ones that cannot be undone.
  void retire_started() {
    try {
      while (!flying_.empty() && flying_.front().running) retire();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the first error counts.
    }
  }

  setback undo_flights(const char* reason) {
    if (!flying_.empty() && !flying_.back().running) retire_started();
    setback met{reason};
    for (; !flying_.empty(); flying_.pop_back()) {
      flight& newest = flying_.back();
      undo_chunk(data_, newest.chunk, newest.running ? &*newest.running : nullptr, met);
      queue_.release(newest.claim);
    }
    return met;
  }

  /// After an error that is not the device's.
  void wind_down() {
    queue_.abort(std::current_exception());
    retire_started();
    undo_flights("the launch ended with an error");
    data_.close();
  }

  void fail(const device_error& failure) {
    participant& own = context_.own;
    setback met = undo_flights(failure.what());
    recover(data_, *own.link, failure, met, context_.fetched);
    own.failed = !met.is_shortage;
    own.needs_new_plan = met.is_shortage;
    queue_.failed(context_.index, data_.device, met);
    refuse_doubt(context_.call, data_.device, met);
  }

  worker_context& context_;
  chunk_queue& queue_;
  placer& data_;
  devices::accelerator_code& compiled_;
  ir::interval taken_{};  ///< From the queue, and not yet started.
  std::list<flight> flying_;
};

}  // namespace

void work_on_host(worker_context& worker) {
  const launch& call = worker.call;
  while (const std::optional<ir::interval> items = worker.queue.take(worker.index, true)) {
    const ir::footprint regions = worker.code.footprint(call, items->first, items->last);
    const chunk_claim claim(regions, {});
    worker.queue.claim(worker.index, claim, true);
    devices::chunk_record record;
    try {
      worker.buffers.before_host(regions, worker.fetched);
      record.began = record.uploaded = record.computing = clock::now();
      worker.own.code->run({call.bound, call.range, items->first, items->last});
      record.computed = record.ended = clock::now();
      worker.buffers.after_host(regions);
      worker.account.add(*items, record);
    } catch (...) {
      worker.queue.release(claim);
      throw;
    }
    worker.queue.finished(worker.index, *items, claim, true, record.ended);
    worker.queue.report_progress();
  }
}

void work_on_accelerator(worker_context& worker) { accelerator_worker(worker).run(); }

}  // namespace yoke::runtime
