#pragma once

#include <map>
#include <mutex>
#include <set>

#include "device.hpp"
#include "history.hpp"

namespace yoke::runtime {

/// One kernel's measured rates, which are read from the disk cache for each device at its first use, and written back
/// at the end.
class learning {
 public:
  explicit learning(const ir::function& kernel) : kernel_(kernel) {}
  ~learning();
  learning(const learning&) = delete;
  learning& operator=(const learning&) = delete;

  /// Calls `use(history)` under a lock, with those devices' records in it.
  template <class Use>
  auto with(std::span<devices::device* const> devices, const Use& use) {
    const std::lock_guard lock(mutex_);
    for (devices::device* device : devices) load(*device);
    return use(history_);
  }

  /// Counts a launch's time. Only a kernel that has run for a while is worth a file.
  void note_seconds(double seconds);
  /// Whether an earlier process built the kernel for a device that `auto` could use, so that it will be quick now.
  bool was_built_before();
  void note_built();

  static void save_all();

 private:
  void load(devices::device& device);
  void save();
  const std::string& digest();

  const ir::function& kernel_;
  std::mutex mutex_;
  std::string digest_;
  scheduler::history history_;
  std::map<std::size_t, std::string> keys_;  ///< By device number.
  double unsaved_seconds_ = 0;
  std::optional<bool> built_before_;
};

}  // namespace yoke::runtime
