#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

namespace yoke::devices {

/// Host memory that copies pass through. It is reused, since fresh pages cost more than the copy. It must outlive what
/// it lends.
class staging_pool {
 public:
  using block = std::shared_ptr<std::byte[]>;  // NOLINT(modernize-avoid-c-arrays): a vector would zero it.

  /// At least `bytes`, of any content.
  block borrow(std::size_t bytes);

 private:
  std::mutex mutex_;
  std::multimap<std::size_t, block> spares_;
  std::size_t spare_bytes_ = 0;
};

}  // namespace yoke::devices
