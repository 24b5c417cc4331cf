#pragma once

// Host memory of Yoke's own, which copies pass through.

#include <deque>
#include <map>
#include <mutex>

#include "accelerator/driver.hpp"

namespace yoke::devices {

/// Bytes of any content, which are taken back when the last copy of this is gone.
using staging_lease = std::shared_ptr<std::byte>;

/// Pinned memory that is lent in a circle, and is free again in the same order. Pinning is slow, so the ring starts
/// small and grows with the demand. It is for one thread at a time.
class staging_ring {
 public:
  staging_ring(driver& context, std::size_t most) : most_bytes(most), driver_(context) {}

  /// Null while older leases are in the way, and for more than `most_bytes`.
  staging_lease take(std::size_t bytes);

  const std::size_t most_bytes;

 private:
  struct lent_part {
    std::size_t first;
    std::size_t last;
    std::weak_ptr<std::byte> lease;
  };

  std::optional<std::size_t> find_room(std::size_t bytes);
  void grow(std::size_t bytes);

  driver& driver_;
  std::shared_ptr<pinned_block> memory_ = std::make_shared<pinned_block>();
  std::deque<lent_part> lent_;  ///< The oldest first.
};

/// Pageable memory of any size. It is reused, since fresh pages cost more than a copy. It must outlive its leases.
class scratch_pool {
 public:
  staging_lease take(std::size_t bytes);

 private:
  std::mutex mutex_;
  std::multimap<std::size_t, staging_lease> spares_;
  std::size_t spare_bytes_ = 0;
};

}  // namespace yoke::devices
