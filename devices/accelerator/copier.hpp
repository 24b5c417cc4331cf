#pragma once

#include <deque>
#include <mutex>

#include "accelerator/host_copies.hpp"
#include "accelerator/staging.hpp"
#include "accelerator/waiting.hpp"

namespace yoke::devices {

/// An upload that has been sent. The ring's memory that it reads is free again once somebody has waited for it.
struct sent_upload {
  fence end;
  staging_lease source{};
  fence_status status{};
};

using sent_uploads = std::vector<std::shared_ptr<sent_upload>>;

/// Moves the bytes of strided sets between the host and one context. For a device with memory of its own they pass
/// through rings of pinned memory, in slices: the host fills or empties one while the link carries another.
///
/// Only fetch() may be called by a thread that does not have the device's turn. All throw driver_error.
class copier {
 public:
  copier(driver& context, const device_description& device, const waiter& wait);

  /// Sends the set on the stream `uploads`, and adds the commands to `sent`. It waits only while the ring is full.
  /// `from` must stay unchanged until the commands have ended.
  void upload(const ir::strided_set& set, host_image from, array_place to, bool is_alone, sent_uploads& sent);
  /// Waits for one upload, or for all that were sent.
  void await(sent_upload& upload, const wait_hint& hint) const;
  void await_uploads(bool is_alone);

  /// Whether downloads should go to memory from download_space().
  [[nodiscard]] bool is_staged() const { return is_staged_; }
  /// Null if the ring has no room at present.
  staging_lease download_space(std::size_t bytes) { return downloads_.take(bytes); }
  /// Sends the commands, and adds their fences to `sent`.
  void download(stream on, const ir::strided_set& set, array_place from, host_image to, const fence* after,
                std::vector<fence>& sent) const;

  /// Downloads beside whatever the device is doing, and returns when all has arrived. The kernels that wrote those
  /// bytes must have been waited for.
  void fetch(std::span<const ir::strided_set> sets, array_place from, std::span<const host_image> to);

  /// After the stream `uploads` has been drained.
  void forget_uploads() { unfinished_.clear(); }

  scratch_pool scratch;

 private:
  void await_oldest_upload(bool is_alone);

  driver& driver_;
  const waiter& wait_;
  const bool is_staged_;
  staging_ring uploads_;
  staging_ring downloads_;
  staging_ring fetches_;
  std::mutex fetching_;
  std::deque<std::shared_ptr<sent_upload>> unfinished_;  ///< The oldest first.
};

}  // namespace yoke::devices
