#include "accelerator/device_memory.hpp"

#include <algorithm>
#include <bit>

#include "process_hooks.hpp"

namespace yoke::devices {
namespace {

/// The driver needs some of the memory itself.
std::uint64_t usable(const device_info& info) { return info.memory_bytes - info.memory_bytes / 8; }

}  // namespace

device_memory::device_memory(driver& context, const device_info& info)
    : largest_block(std::min(info.largest_allocation, usable(info))), driver_(context), usable_bytes_(usable(info)) {}

block device_memory::take(std::uint64_t bytes) {
  constexpr std::uint64_t slack = 8;
  const std::lock_guard lock(mutex_);
  const std::uint64_t at_most = used_bytes_ + slack * bytes <= budget_ / 8 ? slack * bytes : bytes;
  auto best = spares_.end();
  for (auto spare = spares_.begin(); spare != spares_.end(); ++spare) {
    if (spare->size >= bytes && spare->size <= at_most && (best == spares_.end() || spare->size < best->size))
      best = spare;
  }
  block taken;
  if (best != spares_.end()) {
    taken = std::move(*best);
    spares_.erase(best);
    spare_bytes_ -= taken.size;
  } else {
    // Where memory is plentiful, the block also serves later chunks that are a little larger.
    const std::uint64_t size = std::max(bytes, std::min({std::bit_ceil(bytes), at_most, largest_block}));
    trim(budget_ - std::min(budget_, used_bytes_ + private_bytes_ + size));
    latest_demand_ = used_bytes_ + private_bytes_ + spare_bytes_ + size;
    taken = driver_.allocate(size);
  }
  used_bytes_ += taken.size;
  return taken;
}

void device_memory::give_back(block spare) {
  const std::lock_guard lock(mutex_);
  used_bytes_ -= spare.size;
  spare_bytes_ += spare.size;
  spares_.push_front(std::move(spare));
  if (!support::process_is_exiting()) trim(budget_ / 4);
}

void device_memory::trim(std::uint64_t spare_limit) {
  constexpr std::size_t most_spares = 64;
  for (; spare_bytes_ > spare_limit || spares_.size() > most_spares; spares_.pop_back())
    spare_bytes_ -= spares_.back().size;
}

void device_memory::release_spares() {
  const std::lock_guard lock(mutex_);
  trim(0);
}

void device_memory::count_private_arrays(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes <= private_bytes_) return;
  private_bytes_ = bytes;
  trim(budget_ - std::min(budget_, used_bytes_ + private_bytes_));
  latest_demand_ = used_bytes_ + private_bytes_ + spare_bytes_;
}

void device_memory::count_programs_memory(std::int64_t change) {
  const std::lock_guard lock(mutex_);
  programs_bytes_ += static_cast<std::uint64_t>(change);
  const bool was_whole = budget_ == whole_budget_;
  whole_budget_ = std::max(usable_bytes_ - std::min(usable_bytes_, programs_bytes_), usable_bytes_ / 64);
  budget_ = was_whole ? whole_budget_ : std::min(budget_, whole_budget_);
}

std::uint64_t device_memory::budget() {
  const std::lock_guard lock(mutex_);
  if (budget_ < whole_budget_ && support::clock::now() >= shrunk_until_) budget_ = whole_budget_;
  return budget_;
}

std::uint64_t device_memory::in_use() {
  const std::lock_guard lock(mutex_);
  return used_bytes_ + private_bytes_;
}

bool device_memory::shrink_budget() {
  using namespace std::chrono_literals;
  constexpr std::uint64_t least_useful = 1 << 16;
  const std::lock_guard lock(mutex_);
  trim(0);
  private_bytes_ = 0;
  const std::uint64_t smaller = std::min(budget_, latest_demand_) / 3 * 2;
  if (smaller < least_useful) return false;
  // Each try of the whole budget that fails costs evictions, so the tries grow rarer.
  if (budget_ == whole_budget_) shrunk_for_ = std::clamp(2 * shrunk_for_, 2s, 64s);
  shrunk_until_ = support::clock::now() + shrunk_for_;
  budget_ = smaller;
  return true;
}

}  // namespace yoke::devices
