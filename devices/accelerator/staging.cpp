#include "accelerator/staging.hpp"

#include <algorithm>
#include <bit>

namespace yoke::devices {
namespace {

void free_bytes(void* bytes) { ::operator delete(bytes); }
std::byte* new_bytes(std::size_t count) { return static_cast<std::byte*>(::operator new(count)); }

}  // namespace

std::optional<std::size_t> staging_ring::find_room(std::size_t bytes) {
  while (!lent_.empty() && lent_.front().lease.expired()) lent_.pop_front();
  const std::size_t size = memory_->bytes.size();
  const std::size_t oldest = lent_.empty() ? size : lent_.front().first;
  const std::size_t next = lent_.empty() ? 0 : lent_.back().last;
  if (next <= oldest) return next + bytes <= oldest ? std::optional(next) : std::nullopt;
  if (next + bytes <= size) return next;
  return bytes <= oldest ? std::optional<std::size_t>(0) : std::nullopt;
}

// The leases of the old memory keep it for as long as they need it.
void staging_ring::grow(std::size_t bytes) {
  constexpr std::size_t least = 1 << 16;
  const std::size_t size = std::min(most_bytes, std::max({least, 2 * memory_->bytes.size(), std::bit_ceil(2 * bytes)}));
  auto larger = std::make_shared<pinned_block>();
  try {
    *larger = driver_.allocate_pinned(size);
  } catch (const driver_error&) {
    // A system may limit pinned memory. Copies are then slower, but as right.
    std::byte* pageable = new_bytes(size);
    *larger = {{pageable, free_bytes}, {pageable, size}};
  }
  memory_ = std::move(larger);
  lent_.clear();
}

staging_lease staging_ring::take(std::size_t bytes) {
  constexpr std::size_t cache_line = 64;
  bytes = (bytes + cache_line - 1) / cache_line * cache_line;
  if (bytes > most_bytes) return nullptr;
  std::optional<std::size_t> first = find_room(bytes);
  if (!first && memory_->bytes.size() < most_bytes) {
    grow(bytes);
    first = 0;
  }
  if (!first) return nullptr;
  staging_lease lease(&memory_->bytes[*first], [kept = memory_](std::byte* /*part*/) {});
  lent_.push_back({*first, *first + bytes, lease});
  return lease;
}

staging_lease scratch_pool::take(std::size_t bytes) {
  constexpr std::size_t most_spares = 16;
  constexpr std::size_t most_spare_bytes = std::size_t{256} << 20;
  std::unique_lock lock(mutex_);
  staging_lease memory;
  if (const auto fits = spares_.lower_bound(bytes); fits != spares_.end()) {
    bytes = fits->first;
    memory = fits->second;
    spare_bytes_ -= bytes;
    spares_.erase(fits);
  } else {
    // The next chunk may be a little larger.
    bytes = std::bit_ceil(bytes);
    memory.reset(new_bytes(bytes), free_bytes);
  }
  lock.unlock();
  return {memory.get(), [this, memory, bytes](std::byte* /*same*/) {
            if (bytes > most_spare_bytes) return;
            const std::lock_guard returning(mutex_);
            spares_.emplace(bytes, memory);
            spare_bytes_ += bytes;
            for (; spares_.size() > most_spares || spare_bytes_ > most_spare_bytes; spares_.erase(spares_.begin()))
              spare_bytes_ -= spares_.begin()->first;
          }};
}

}  // namespace yoke::devices
