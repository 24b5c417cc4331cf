#pragma once

#include <atomic>

#include "device.hpp"
#include "fork_gate.hpp"
#include "history.hpp"
#include "programs/variant.hpp"

namespace yoke::runtime {

/// One kernel's measured rates, which are read from the disk cache for each device at its first use, and written back
/// at the end.
class learned_rates {
 public:
  explicit learned_rates(const variant& code) : code_(code) {}
  ~learned_rates();
  learned_rates(const learned_rates&) = delete;
  learned_rates& operator=(const learned_rates&) = delete;

  /// Calls `use(history)` under a lock, with those devices' records in it.
  template <class Use>
  auto with(std::span<devices::device* const> devices, const Use& use) {
    const std::lock_guard lock(mutex_);
    for (const devices::device* device : devices) load(*device);
    return use(history_);
  }

  /// Counts a launch's time. Only a kernel that has run for a while is worth a file.
  void note_seconds(double seconds);
  /// An item's seconds by the model of the hardware, before anything is measured. An accelerator must have connected.
  double first_guess(const devices::device& device);

  /// Whether an earlier process built the kernel for the device, so that it will be quick now.
  bool was_built_for(const devices::device& device);
  void note_built_for(const devices::device& device);

 private:
  struct device_entry {
    std::string key{};  ///< In the disk cache. Empty until its rates are loaded.
    double first_guess = 0;
  };

  static void save_all();
  device_entry& entry_of(const devices::device& device);
  void load(const devices::device& device);
  void save();
  std::string key_for(const devices::device& device, std::string_view about);

  const variant& code_;
  support::mutex mutex_;
  std::string digest_;
  scheduler::history history_;
  std::vector<device_entry> entries_;  ///< By device number.
  std::atomic<double> unsaved_seconds_ = 0;
};

}  // namespace yoke::runtime
