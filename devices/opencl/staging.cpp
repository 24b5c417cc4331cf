#include "opencl/staging.hpp"

#include <bit>

namespace yoke::devices {

staging_pool::block staging_pool::borrow(std::size_t bytes) {
  constexpr std::size_t most_spares = 16;
  constexpr std::size_t most_spare_bytes = std::size_t{256} << 20;
  const std::lock_guard lock(mutex_);
  block memory;
  if (const auto fits = spares_.lower_bound(bytes); fits != spares_.end()) {
    bytes = fits->first;
    memory = fits->second;
    spare_bytes_ -= bytes;
    spares_.erase(fits);
  } else {
    // The next chunk may be a little larger, and fresh pages are slow.
    bytes = std::bit_ceil(bytes);
    memory.reset(new std::byte[bytes]);
  }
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
