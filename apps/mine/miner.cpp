// The caller's thread polls. Each round has a thread that scans and one that submits, so that a server that stalls
// holds up neither the scan nor the news of the next block.

#include "mine/miner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <thread>

namespace mine {
namespace {

using std::chrono::milliseconds;
using clock = std::chrono::steady_clock;

/// A doubted nonce is sent so often, which takes longer than a poll.
constexpr int most_doubts = 4;
/// A block lasts four minutes on average, so a longer pause would be likely to outlast it.
constexpr std::chrono::seconds longest_asked_pause{60};

/// Doubles with each failure in a row, up to 16 times the first.
milliseconds back_off(milliseconds first, int failures) { return first * (1 << std::min(failures - 1, 4)); }

double in_seconds(clock::duration time) { return std::chrono::duration<double>(time).count(); }

/// What the threads of all rounds share.
struct context {
  void tell(const std::string& message) {
    const std::scoped_lock lock(speaking);
    settings.tell(message);
  }

  void warn(const std::string& message) {
    const std::scoped_lock lock(speaking);
    settings.warn(message);
  }

  /// Runs a thread's work. An exception ends the mining, and reaches its caller.
  template <class Work>
  void guard(const Work& work) {
    try {
      work();
    } catch (...) {
      const std::scoped_lock lock(speaking);
      if (!failure) failure = std::current_exception();
      ending.request_stop();
    }
  }

  std::span<const std::filesystem::path> paths;
  const server& node;
  const miner_settings& settings;
  std::stop_source ending{};
  std::mutex speaking{};
  std::exception_ptr failure{};
  /// What the last round found. Its warnings are not repeated.
  std::mutex listing{};
  std::vector<plot> plots{};
  std::set<std::string> plot_warnings{};
};

/// The work on one block, which ends with this object.
class round_in_progress {
 public:
  round_in_progress(context& shared, const mining_info& info, bool is_last)
      : shared_(shared), block_(info.block), is_last_(is_last), target_(target_for(info)) {
    scanner_ = std::jthread([this](const std::stop_token& stop) { shared_.guard([&] { search(stop); }); });
    submitter_ = std::jthread([this](const std::stop_token& stop) {
      shared_.guard([&] { submit_all(stop); });
      if (is_last_) shared_.ending.request_stop();
    });
  }

  [[nodiscard]] const challenge& block() const { return block_; }

  /// A pool may change its limit within a block.
  void follow_target(const mining_info& info) {
    const std::scoped_lock lock(mutex_);
    target_ = target_for(info);
    queue_what_qualifies();
  }

  /// Does not wait, as a drive may take long to finish a read.
  void abandon() {
    scanner_.request_stop();
    submitter_.request_stop();
  }

 private:
  struct submission {
    candidate best;
    clock::time_point due{};
    int failures = 0;
    int doubts = 0;
  };

  [[nodiscard]] std::uint64_t target_for(const mining_info& info) const {
    return std::min(info.target_deadline, shared_.settings.target_deadline);
  }

  std::vector<plot> list_plots() {
    const std::scoped_lock lock(shared_.listing);
    std::set<std::string> warnings;
    const auto warn_once = [&](const std::string& message) {
      if (!shared_.plot_warnings.contains(message)) shared_.warn(message);
      warnings.insert(message);
    };
    shared_.plots = find_plots(shared_.paths, warn_once, shared_.plots).plots;
    shared_.plot_warnings = std::move(warnings);
    return shared_.plots;
  }

  /// With the mutex held.
  void queue_what_qualifies() {
    std::erase_if(held_back_, [&](const auto& entry) {
      if (block_.deadline_of(entry.second.hit) > target_) return false;
      waiting_[entry.first].best = entry.second;
      return true;
    });
    changed_.notify_all();
  }

  void search(const std::stop_token& stop) {
    const clock::time_point began = clock::now();
    const std::uint64_t target = target_;
    shared_.tell(fmt::format("Block {}: scoop {}, base target {}{}.", block_.height, block_.scoop_number(),
                             block_.base_target,
                             target == UINT64_MAX ? "" : fmt::format(", deadlines up to {}", target)));
    const auto offer = [&](const candidate& best) {
      const std::scoped_lock lock(mutex_);
      held_back_[best.account] = best;
      queue_what_qualifies();
    };
    const scan_outcome outcome =
        scan(list_plots(), block_,
             {shared_.settings.piece, stop, offer, [&](const std::string& message) { shared_.warn(message); }});
    const candidate* best = outcome.best();
    shared_.tell(fmt::format(
        "Block {}: {} {} nonces in {:.2f} s{}.", block_.height, stop.stop_requested() ? "abandoned after" : "scanned",
        outcome.nonces, in_seconds(clock::now() - began),
        best == nullptr ? "" : fmt::format("; the best deadline is {}", block_.deadline_of(best->hit))));
    const std::scoped_lock lock(mutex_);
    is_scanned_ = true;
    changed_.notify_all();
  }

  /// Sleeps until one is due. Nothing if stopped, or if the last round has no more.
  std::optional<submission> take(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !waiting_.empty() || (is_last_ && is_scanned_); }) &&
           !waiting_.empty() && !stop.stop_requested()) {
      const auto first = std::ranges::min_element(waiting_, {}, [](const auto& entry) { return entry.second.due; });
      if (first->second.due <= clock::now()) return std::move(waiting_.extract(first).mapped());
      changed_.wait_until(lock, stop, first->second.due,
                          [this, accounts = waiting_.size()] { return waiting_.size() != accounts; });
    }
    return std::nullopt;
  }

  /// A better candidate that has come meanwhile takes its place, and its turn.
  void put_back(const submission& failed, milliseconds pause) {
    const std::scoped_lock lock(mutex_);
    submission& next = waiting_.try_emplace(failed.best.account, failed).first->second;
    next.failures = failed.failures + 1;
    next.doubts = failed.doubts;
    next.due = clock::now() + pause;
  }

  void submit_all(const std::stop_token& stop) {
    while (std::optional<submission> next = take(stop)) {
      const candidate& best = next->best;
      const std::uint64_t deadline = block_.deadline_of(best.hit);
      const std::string subject =
          fmt::format("nonce {} of account {} (deadline {})", best.nonce, best.account, deadline);
      const receipt reply = shared_.node.submit(block_, best, stop);
      if (reply.outcome == receipt::kind::accepted) {
        shared_.tell(fmt::format("Block {}: the server accepted {}.", block_.height, subject));
        if (reply.deadline.value_or(deadline) == deadline) continue;
        shared_.warn(
            fmt::format("the server's deadline differs from ours: it gives {} for {}.\nUnless the block has just "
                        "changed, {:?} is damaged. Check it with `yoke mine verify`.",
                        reply.deadline.value_or(0), subject, best.plot.string()));
      } else if (reply.outcome == receipt::kind::refused ||
                 (reply.outcome == receipt::kind::doubted && ++next->doubts >= most_doubts)) {
        shared_.warn(fmt::format("the server refused {}: {}.", subject, reply.reason));
      } else if (!stop.stop_requested()) {
        const milliseconds pause =
            std::max<milliseconds>(back_off(shared_.settings.poll_interval / 6, next->failures + 1),
                                   std::min(reply.retry_after, longest_asked_pause));
        shared_.warn(
            fmt::format("could not submit {}: {}. Trying again in {:g} s.", subject, reply.reason, in_seconds(pause)));
        put_back(*next, pause);
      }
    }
  }

  context& shared_;
  challenge block_;
  bool is_last_;
  std::atomic<std::uint64_t> target_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::uint64_t, submission> waiting_;   ///< By account.
  std::map<std::uint64_t, candidate> held_back_;  ///< Likewise, while over the target.
  bool is_scanned_ = false;
  std::jthread scanner_;
  std::jthread submitter_;
};

void sleep_for(milliseconds time, const std::stop_token& stop) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
}

void poll(context& shared) {
  const std::stop_token stop = shared.ending.get_token();
  // The round in progress, and before it the last one, which may still be waiting for a drive.
  std::deque<round_in_progress> recent;
  std::uint64_t rounds = 0;
  bool was_idle = false;
  for (int failures = 0; !stop.stop_requested();) {
    std::optional<mining_info> info;
    milliseconds pause = shared.settings.poll_interval;
    try {
      info = shared.node.ask(stop);
      if (!std::exchange(was_idle, !info) && !info) shared.tell("The server has no round at present.");
      failures = 0;
    } catch (const std::exception& failure) {
      if (stop.stop_requested()) return;
      std::string_view cause = failure.what();
      if (cause.ends_with('.')) cause.remove_suffix(1);
      pause = back_off(pause, ++failures);
      shared.warn(fmt::format("no mining info from the server: {}. Trying again in {:g} s.", cause, in_seconds(pause)));
    }
    if (info && !recent.empty() && recent.back().block() == info->block) {
      recent.back().follow_target(*info);
    } else if (info) {
      if (rounds > 0 && rounds == shared.settings.rounds) return;
      if (rounds > 0) recent.back().abandon();
      if (recent.size() == 2) recent.pop_front();
      recent.emplace_back(shared, *info, ++rounds == shared.settings.rounds);
    }
    sleep_for(pause, stop);
  }
}

}  // namespace

void mine_plots(std::span<const std::filesystem::path> paths, const server& node, const miner_settings& settings) {
  context shared{paths, node, settings};
  const std::stop_callback pass_on(settings.stop, [&] { shared.ending.request_stop(); });
  poll(shared);
  if (shared.failure) std::rethrow_exception(shared.failure);
}

}  // namespace mine
