#pragma once

// A batch holds its thread's launches back until it has many, or until something needs their results.

#include <future>
#include <thread>

#include "api/batch_run.hpp"
#include "api/fusion.hpp"

namespace yoke::runtime {

/// Only its own thread may launch into it, but any may settle it.
///
/// If a launch fails that had already returned, the later ones are dropped. Every later call then throws its error.
class batch_queue {
 public:
  /// False for a launch that must run by itself: the user follows it or orders it, or other ranks take part.
  static bool takes(const options& given);
  /// Prepares the launch now. It has ended when this returns, unless it `may_wait` and nothing could tell.
  report launch(const detail::index_space& items, const options& given, detail::site where, code_finder prepare,
                bool may_wait);
  /// Counts a launch that ran by itself, or an inner batch, and passes on its report.
  report count(report outcome);

  /// Whether it holds back any launch over that range, for a reduction to ask before it prepares the next call.
  bool ends_in_chain_over(const ir::box& range);
  /// Has a reduction do the work of the latest launches too, if they can be fused. `fold` gets a trace that does all,
  /// with its identity, and must launch that. False if it was not called.
  bool fuse_into_fold(const fold_values& values, support::function_ref<void(ir::trace, std::uint64_t)> fold);

  /// Returns when all its launches have ended.
  void settle();
  /// Whether such an access may have to follow one of them. It never waits for a launch.
  bool is_in_the_way(ir::interval bytes, bool writes);
  /// Once it is settled. It can then serve another batch.
  report finish();

  /// Returns when no helper works for it. It does not throw.
  void await_helper();
  /// In the child of a fork, which has no other thread.
  void after_fork();

  /// Whether a helper is running the launches of any batch.
  static bool any_has_helper();
  /// Whether this thread is running those of one. It has then settled all others that are in their way.
  static bool is_running_here();

  std::thread::id owner;

 private:
  using launch_pointers = std::vector<std::unique_ptr<batched_launch>>;
  struct array_use {
    ir::interval bytes;
    bool is_written;
  };
  class turn;

  std::unique_ptr<batched_launch> take_spare();
  void recycle(launch_pointers& ended);
  void note_uses(const held_launch& added);
  void require_sound() const;
  /// Runs all that is pending. With `is_last_awaited`, the last one's error is for its caller alone.
  report run_pending(bool is_last_awaited);
  void make_room();

  std::recursive_mutex mutex_;
  launch_pointers pending_;
  std::size_t pending_nodes_ = 0;
  fusion_chain chain_;    ///< The end of those.
  launch_pointers sent_;  ///< Those that a helper has.
  std::future<void> helper_;
  launch_pointers spare_;
  batch_run runner_;
  std::atomic<bool> goes_to_device_ = false;  ///< As the latest launches did.
  std::int64_t lent_ = 0;                     ///< How many launches the next one does besides its own.
  std::exception_ptr error_;
  /// What `pending_` and `sent_` may touch. Changing it takes both locks.
  std::vector<array_use> uses_;
  support::mutex uses_mutex_;
};

}  // namespace yoke::runtime
