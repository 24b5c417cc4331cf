#include "api/batch_queue.hpp"

#include <algorithm>
#include <yoke/error.hpp>

#include "api/open_batches.hpp"
#include "data/launch_buffers.hpp"
#include "helper_threads.hpp"
#include "host/threads.hpp"
#include "process_hooks.hpp"
#include "ranks/ranks.hpp"

namespace yoke::runtime {
namespace {

/// Enough that one wait costs each little, and few enough that a device soon has work.
constexpr std::size_t most_held_back = 128;
/// Each keeps its trace.
constexpr std::size_t most_held_back_nodes = 1 << 18;

constinit std::atomic<int> helpers = 0;
constinit thread_local int turns_here = 0;

/// Whether the launch may run later with no difference to the program. Memory other than a buffer's or a table's may
/// change unseen, and a fault is thrown where the launch stands.
bool can_wait(const held_launch& own) {
  const launch& call = *own.call;
  if (own.code->kernel.guards || call.prints || call.given->report_to != nullptr || call.given->is_slight) return false;
  std::size_t views = 0;
  for (const detail::memory& array : call.bound.arrays) {
    if (array.stride == 0 || array.life.counter != nullptr) continue;
    if (array.count == 0) return false;
    ++views;
  }
  // Each table has an owner, and an array of its own.
  if (views > own.space.recorded.owners.size()) return false;
  return !launch_buffers(*own.code, call, launch_buffers::which::needing_care).need_checking();
}

}  // namespace

class batch_queue::turn {
 public:
  explicit turn(batch_queue& queue) : lock_(queue.mutex_) { ++turns_here; }
  ~turn() { --turns_here; }
  turn(const turn&) = delete;
  turn& operator=(const turn&) = delete;

 private:
  std::lock_guard<std::recursive_mutex> lock_;
};

bool batch_queue::any_has_helper() { return helpers > 0; }
bool batch_queue::is_running_here() { return turns_here > 0; }

bool batch_queue::takes(const options& given) {
  return !given.progress && !given.stop.stop_possible() && given.after.empty() &&
         ranks::thread_role() == ranks::role::alone;
}

void batch_queue::require_sound() const {
  if (error_) std::rethrow_exception(error_);
}

std::unique_ptr<batched_launch> batch_queue::take_spare() {
  const turn own(*this);
  require_sound();
  if (spare_.empty()) return std::make_unique<batched_launch>();
  std::unique_ptr<batched_launch> taken = std::move(spare_.back());
  spare_.pop_back();
  return taken;
}

// The same launch of a loop gets the same one again, and with it the same address for its faults.
void batch_queue::recycle(launch_pointers& ended) {
  for (; !ended.empty(); ended.pop_back()) {
    ir::trace& recorded = ended.back()->space.recorded;
    recorded.owners.clear();
    if (recorded.nodes.capacity() * most_held_back <= most_held_back_nodes) spare_.push_back(std::move(ended.back()));
  }
}

void batch_queue::note_uses(const held_launch& added) {
  for (std::size_t k = 0; const detail::memory& array : added.call->bound.arrays) {
    const array_use use{{ir::address_of(array), ir::address_of(array) + ir::extent_of(array)},
                        added.code->written[k++]};
    const auto covers = [&](const array_use& known) {
      return known.bytes == use.bytes && known.is_written >= use.is_written;
    };
    if (array.life.counter == nullptr || std::ranges::any_of(uses_, covers)) continue;
    const std::lock_guard lock(uses_mutex_);
    uses_.push_back(use);
  }
}

bool batch_queue::is_in_the_way(ir::interval bytes, bool writes) {
  const std::lock_guard lock(uses_mutex_);
  return std::ranges::any_of(uses_, [&](const array_use& use) {
    return (writes || use.is_written) && use.bytes.first < bytes.last && bytes.first < use.bytes.last;
  });
}

void batch_queue::await_helper() {
  const turn own(*this);
  if (!helper_.valid()) return;
  try {
    helper_.get();
  } catch (...) {
    error_ = std::current_exception();
  }
  recycle(sent_);
}

report batch_queue::run_pending(bool is_last_awaited) {
  await_helper();
  chain_.clear();
  pending_nodes_ = 0;
  std::exception_ptr error = error_;
  report last;
  if (!error && !pending_.empty()) {
    const std::int64_t queued = runner_.total.batch.queued;
    try {
      devices::run_isolated([&] { runner_.run(pending_); });
      last = std::move(pending_.back()->result);
    } catch (...) {
      error = std::current_exception();
      if (!is_last_awaited || runner_.ended + 1 < pending_.size() || pending_.back()->stands_for > 1) error_ = error;
    }
    goes_to_device_ = runner_.total.batch.queued > queued;
  }
  recycle(pending_);
  // What a failed batch would have written stays in everybody's way, so that they get its error.
  if (!error_) {
    const std::lock_guard lock(uses_mutex_);
    uses_.clear();
  }
  if (error) std::rethrow_exception(error);
  return last;
}

// While a helper feeds a device and waits for it, this thread traces the next launches.
void batch_queue::make_room() {
  constexpr std::size_t most_uses = 256;
  if (!goes_to_device_ || uses_.size() > most_uses || support::process_is_closing()) {
    run_pending(false);
    return;
  }
  await_helper();
  require_sound();
  chain_.clear();
  pending_nodes_ = 0;
  std::swap(pending_, sent_);
  std::packaged_task<void()> work([this] {
    const std::int64_t queued = runner_.total.batch.queued;
    devices::run_isolated([&] { runner_.run(sent_); });
    goes_to_device_ = runner_.total.batch.queued > queued;
  });
  std::future<void> outcome = work.get_future();
  support::at_shutdown(support::shutdown_step::finish_batches, await_batches_helpers);
  ++helpers;
  try {
    support::run_on_helper([work = std::make_shared<decltype(work)>(std::move(work))] {
      (*work)();
      --helpers;
    });
  } catch (...) {
    --helpers;
    std::swap(pending_, sent_);
    throw;
  }
  helper_ = std::move(outcome);
}

report batch_queue::launch(const detail::index_space& items, const options& given, detail::site where,
                           code_finder prepare, bool may_wait) {
  std::unique_ptr<batched_launch> added = take_spare();
  added->given = given;
  runtime::launch& call = added->call.emplace(open_launch(items, added->given, where));
  if (call.range.items() == 0) return carry_out(call, [] {});
  added->bind_to(prepare(added->space, call));
  // The user's own code must not run under the lock, and the interpreter finds faults that no guard does.
  if (added->code->kernel.foreign || call.wanted.check) {
    await_earlier_launches(*added->code, call);
    return count(run_held(*added));
  }
  await_earlier_launches(*added->code, call, this);
  const bool waits = may_wait && can_wait(*added);

  const turn own(*this);
  require_sound();
  const bool is_full = pending_.size() >= most_held_back || pending_nodes_ > most_held_back_nodes;
  added->joins_previous = may_wait && chain_.extend(*added);
  added->stands_for = 1 + std::exchange(lent_, 0);
  if (waits && is_full && !added->joins_previous) {
    make_room();
    chain_.extend(*added);
  }
  note_uses(*added);
  pending_nodes_ += added->space.recorded.nodes.size();
  pending_.push_back(std::move(added));
  return waits ? report() : run_pending(true);
}

bool batch_queue::ends_in_chain_over(const ir::box& range) {
  const turn own(*this);
  return !chain_.members().empty() && chain_.members()[0]->call->range == range;
}

bool batch_queue::fuse_into_fold(const fold_values& values,
                                 support::function_ref<void(ir::trace, std::uint64_t)> fold) {
  settle_batches(values.code, values.call, this);
  const turn own(*this);
  require_sound();
  ir::trace fused;
  const std::optional<std::uint64_t> identity = takes(*values.call.given) && chain_.may_end_with(values)
                                                    ? record_fused(fused, chain_.members(), &values.recorded)
                                                    : std::nullopt;
  if (!identity) return false;
  lent_ = std::ssize(chain_.members());
  chain_.clear();
  launch_pointers done(std::make_move_iterator(pending_.end() - lent_), std::make_move_iterator(pending_.end()));
  pending_.resize(pending_.size() - done.size());
  recycle(done);
  try {
    fold(std::move(fused), *identity);
  } catch (...) {
    error_ = std::current_exception();
    throw;
  }
  return true;
}

report batch_queue::count(report outcome) {
  const turn own(*this);
  await_helper();
  add_report(runner_.total, outcome);
  runner_.total.batch.launches += outcome.batch.launches == 0 ? 1 : 0;
  return outcome;
}

void batch_queue::settle() {
  const turn own(*this);
  run_pending(false);
}

report batch_queue::finish() {
  constexpr std::size_t most_kept = 16;
  const turn own(*this);
  spare_.resize(std::min(spare_.size(), most_kept));
  return std::exchange(runner_.total, {});
}

void batch_queue::after_fork() {
  const bool is_free = mutex_.try_lock();
  if (is_free) mutex_.unlock();
  if (is_free && !helper_.valid()) return;
  // What the other thread was changing can be neither used nor destroyed.
  std::vector<array_use> uses = std::move(uses_);
  std::construct_at(this);
  uses_ = std::move(uses);
  helpers = 0;
  error_ = std::make_exception_ptr(
      usage_error("launches of a batch were running when this process was forked, and go on only in the parent.\nFork "
                  "before or after yoke::batch."));
}

}  // namespace yoke::runtime
