#include "execution/chunk_queue.hpp"

#include <algorithm>

namespace yoke::runtime {
namespace {

bool must_wait_for(const chunk_claim& chunk, const chunk_claim& flying, bool same_worker) {
  // On one device, an upload of what `chunk` reads could land on results that the records do not show yet.
  if (chunk.owned.overlaps(flying.writes) || flying.owned.overlaps(chunk.writes) ||
      (same_worker && flying.owned.overlaps(chunk.reads)))
    return true;
  const bool near = chunk.writes.overlaps(flying.writes) || chunk.writes.overlaps(flying.reads) ||
                    chunk.reads.overlaps(flying.writes);
  return near && ir::find_conflict(std::array{&chunk.regions, &flying.regions});
}

}  // namespace

chunk_claim::chunk_claim(const ir::footprint& touched, std::span<const devices::transfer_plan> transfers)
    : regions(touched) {
  for (const ir::alias_footprint& alias : touched) {
    reads |= ir::intervals_around(alias.reads);
    writes |= ir::intervals_around(alias.writes);
  }
  for (std::size_t alias = 0; alias < transfers.size(); ++alias) {
    // A window that is written through yoke::disjoint comes back whole, unless its changes are merged.
    const devices::transfer_plan& own = transfers[alias];
    if (own.where != devices::place::window || (touched[alias].vouched && own.how == devices::delivery::overwrite))
      owned |= own.written;
  }
}

void chunk_queue::sleep(std::unique_lock<std::mutex>& lock) {
  const bool has_news = std::this_thread::get_id() == owner_ && call_.given->progress && !error_ &&
                        call_.done.total() != call_.items_reported;
  if (!has_news) return changed_.wait(lock);
  lock.unlock();
  report_progress();
  lock.lock();
}

std::optional<ir::interval> chunk_queue::take(std::size_t worker, bool is_idle) {
  std::unique_lock lock(mutex_);
  for (; !error_ && !call_.is_asked_to_stop() && policy_.has_more(worker); sleep(lock)) {
    const auto chunk = policy_.next(worker, support::seconds_between(began_, support::clock::now()));
    if (chunk && !policy_.has_more(worker)) changed_.notify_all();
    if (chunk) return chunk;
    if (!is_idle) break;
  }
  return std::nullopt;
}

bool chunk_queue::claim(std::size_t worker, const chunk_claim& chunk, bool is_idle) {
  const auto blocks = [&](const auto& other) { return must_wait_for(chunk, *other.second, other.first == worker); };
  std::unique_lock lock(mutex_);
  for (; std::any_of(claims_.begin(), claims_.end(), blocks); sleep(lock)) {
    if (!is_idle) return false;
  }
  claims_.emplace_back(worker, &chunk);
  return true;
}

void chunk_queue::release(const chunk_claim& chunk) {
  const std::lock_guard lock(mutex_);
  claims_.remove_if([&](const auto& claim) { return claim.second == &chunk; });
  changed_.notify_all();
}

void chunk_queue::finished(std::size_t worker, ir::interval items, const chunk_claim& chunk, bool is_last,
                           support::clock::time_point when) {
  {
    const std::lock_guard lock(mutex_);
    if (is_last) policy_.finished(worker, support::seconds_between(began_, when));
    call_.mark_done(items);
  }
  release(chunk);
}

void chunk_queue::failed(std::size_t worker, const devices::accelerator& device, const setback& met) {
  const std::lock_guard lock(mutex_);
  policy_.drop(worker);
  record_setback(call_, device, met);
  changed_.notify_all();
}

void chunk_queue::abort(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (!error_) error_ = std::move(error);
  changed_.notify_all();
}

void chunk_queue::leave(const share& part, const fetch_count& fetched) {
  const std::lock_guard lock(mutex_);
  if (part.items > 0) add_share(call_.outcome, part);
  fetched_.resize(std::max(fetched_.size(), fetched.size()));
  for (std::size_t k = 0; k < fetched.size(); ++k) fetched_[k] += fetched[k];
  --workers_left_;
  changed_.notify_all();
}

void chunk_queue::report_progress() {
  if (std::this_thread::get_id() != owner_ || !call_.given->progress) return;
  std::unique_lock lock(mutex_);
  if (error_) return;
  const std::int64_t items = call_.done.total();
  lock.unlock();
  try {
    call_.report_progress(items);
  } catch (...) {
    abort(std::current_exception());
  }
}

void chunk_queue::close() {
  std::unique_lock lock(mutex_);
  while (workers_left_ > 0) sleep(lock);
  count_fetches(call_.outcome, fetched_);
  if (error_) std::rethrow_exception(error_);
}

}  // namespace yoke::runtime
