#pragma once

#include <condition_variable>
#include <list>
#include <thread>

#include "data/placer.hpp"
#include "policy.hpp"

namespace yoke::runtime {

/// What the threads of a round share: the policy, the launch's record, and the chunks in flight. A worker is one
/// device's part in the round.
class board {
 public:
  board(launch& call, scheduler::policy& policy, std::size_t workers)
      : call_(call), policy_(policy), workers_left_(workers) {}

  /// The worker's next chunk. If it `is_idle`, this sleeps until there is one, or will be none.
  std::optional<ir::interval> take(std::size_t worker, bool is_idle);

  /// Enters the chunk, unless one in flight might spoil it or be spoilt. That is rare: it takes regions that overlap
  /// for this cut although they did not for the survey's. If the worker `is_idle`, this sleeps until it can.
  bool claim(std::size_t worker, const placed_chunk& chunk, bool is_idle);
  void release(const placed_chunk& chunk);

  /// `is_last` says that it ends what take() gave, which a worker may cut into several.
  void finished(std::size_t worker, const placed_chunk& chunk, bool is_last, support::clock::time_point when);
  void failed(std::size_t worker, device_failure failure, const ir::interval_set& begun);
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
  std::list<std::pair<std::size_t, const placed_chunk*>> claims_;
  std::size_t workers_left_;
  fetch_count fetched_;
  std::exception_ptr error_;
};

}  // namespace yoke::runtime
