#pragma once

// The copies around one chunk's kernel, for one alias set each.

#include "accelerator/chunk_plan.hpp"
#include "accelerator/connection.hpp"

namespace yoke::devices {

/// An alias set that is not in a window, as things stand when the chunk starts.
struct placement {
  std::shared_ptr<allocation> memory{};
  std::int64_t origin = 0;     ///< The address that the block's first byte stands for.
  ir::interval_set missing{};  ///< To upload into it first.
  ir::interval_set saved{};    ///< To set aside first, so that the chunk can be undone.
};

/// The order is: upload, the kernel, download; and once all have ended, collect and deliver. All throw driver_error.
class window_transfers {
 public:
  /// Takes all the memory that it will need, so that nothing is short once the kernel has run. `first_array` is the
  /// alias set's.
  window_transfers(connection& link, const transfer_plan& plan, const detail::memory& first_array);

  [[nodiscard]] array_place place() const { return {&window_->memory, plan_->window.first}; }

  /// Each returns the bytes that cross the link.
  std::int64_t upload(bool is_alone, sent_uploads& sent);
  std::int64_t download(const fence& after, std::vector<fence>& sent);
  /// Fetches what download() had no pinned memory for, or with `all`, everything.
  void collect(bool all);
  /// Moves the results that are not in their place yet.
  void deliver() const;

 private:
  /// Where a download lands.
  struct landing {
    staging_lease memory;
    host_image image;
    bool is_left_to_collect = false;
    staging_lease before{};  ///< What was uploaded there, unless results overwrite.
  };

  [[nodiscard]] detail::memory elements_in(const planned_download& planned, const staging_lease& bytes) const;

  connection* link_;
  const transfer_plan* plan_;
  const detail::memory* first_array_;
  std::shared_ptr<allocation> window_;
  std::vector<landing> landings_;  ///< Parallel to the plan's downloads.
};

/// The elements that a chunk changes in place, as they were before it.
class saved_copy {
 public:
  /// Makes the copy at once for the host's memory. Throws driver_error.
  saved_copy(connection& link, devices::place where, const placement& of);

  /// Sends the commands that make it on the device. Throws driver_error.
  void send();
  /// On a quiet device. False if the copy was not made, or cannot be put back.
  bool restore();

 private:
  connection* link_;
  const placement* original_;
  staging_lease on_host_;
  std::shared_ptr<allocation> on_device_;
  std::vector<fence> commands_;
};

}  // namespace yoke::devices
