#pragma once

#include <deque>
#include <mutex>

#include "accelerator/driver.hpp"

namespace yoke::devices {

/// A context's device memory: a budget, and a pool of the blocks that were given back, since a new one costs as much as
/// a copy. Any thread may call anything.
class device_memory {
 public:
  device_memory(driver& context, const device_info& info);

  /// At least `bytes`, and more only while memory is plentiful. Keeping to the budget is the caller's affair.
  block take(std::uint64_t bytes);
  /// No command may be using it.
  void give_back(block spare);
  void release_spares();
  /// Counts the memory that the driver sets aside for a kernel's private arrays, and keeps for later kernels.
  void count_private_arrays(std::uint64_t bytes);
  /// Counts bytes that the program has allocated and buffers have adopted, or with a negative number given back.
  void count_programs_memory(std::int64_t change);

  /// What Yoke may use now.
  std::uint64_t budget();
  std::uint64_t in_use();

  /// After the driver ran out, as when another program holds memory: lowers the budget below what was asked for. The
  /// whole budget is tried again after a while. False if too little would be left to work with.
  bool shrink_budget();

  const std::uint64_t largest_block;

 private:
  void trim(std::uint64_t spare_limit);

  driver& driver_;
  const std::uint64_t usable_bytes_;
  std::mutex mutex_;
  std::uint64_t programs_bytes_ = 0;
  std::uint64_t whole_budget_ = usable_bytes_;
  std::uint64_t budget_ = whole_budget_;
  support::clock::time_point shrunk_until_{};
  std::chrono::seconds shrunk_for_{0};
  std::deque<block> spares_;  ///< The newest first.
  std::uint64_t spare_bytes_ = 0;
  std::uint64_t used_bytes_ = 0;
  std::uint64_t private_bytes_ = 0;
  std::uint64_t latest_demand_ = 0;  ///< All that Yoke held or asked for, when that last grew.
};

}  // namespace yoke::devices
