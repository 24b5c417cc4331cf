#pragma once

#include <condition_variable>
#include <list>
#include <thread>

#include "execution/recovery.hpp"
#include "policy.hpp"

namespace yoke::runtime {

/// The addresses that a chunk in flight uses.
struct chunk_claim {
  /// `transfers` is empty for the host.
  chunk_claim(const ir::footprint& touched, std::span<const devices::transfer_plan> transfers);

  const ir::footprint& regions;
  ir::interval_set reads;
  ir::interval_set writes;
  ir::interval_set owned;  ///< The part of `writes` among which no other chunk may write meanwhile.
};

/// What the threads of a round share: the policy, the launch's record, and the chunks in flight. A worker is one
/// device's part in the round.
class chunk_queue {
 public:
  chunk_queue(launch& call, scheduler::policy& policy, std::size_t workers)
      : call_(call), policy_(policy), workers_left_(workers) {}

  /// The worker's next chunk. If it `is_idle`, this sleeps until there is one, or will be none.
  std::optional<ir::interval> take(std::size_t worker, bool is_idle);

  /// Enters the chunk, unless one in flight might spoil it or be spoilt. That is rare: it takes regions that overlap
  /// for this cut although they did not for the survey's. If the worker `is_idle`, this sleeps until it can.
  bool claim(std::size_t worker, const chunk_claim& chunk, bool is_idle);
  void release(const chunk_claim& chunk);

  /// `is_last` says that it ends what take() gave, which a worker may cut into several.
  void finished(std::size_t worker, ir::interval items, const chunk_claim& chunk, bool is_last,
                support::clock::time_point when);
  void failed(std::size_t worker, const devices::accelerator& device, const setback& met);
  /// No more chunks are handed out. The first error is kept.
  void abort(std::exception_ptr error);
  void leave(const share& part, const fetch_count& fetched);

  /// These are for the thread that runs the launch, which alone calls the user's progress function.
  void report_progress();
  /// Sleeps until all workers have left, and throws the error if there was one.
  void close();

 private:
  void sleep(std::unique_lock<std::mutex>& lock);

  launch& call_;
  scheduler::policy& policy_;
  const support::clock::time_point began_ = support::clock::now();
  const std::thread::id owner_ = std::this_thread::get_id();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<std::pair<std::size_t, const chunk_claim*>> claims_;
  std::size_t workers_left_;
  fetch_count fetched_;
  std::exception_ptr error_;
};

}  // namespace yoke::runtime
