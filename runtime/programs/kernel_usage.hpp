#pragma once

// What `auto` keeps of one kernel between its launches. Threads may share it: the numbers are only hints, so their
// races do no harm.

#include <array>
#include <atomic>
#include <optional>
#include <vector>
#include <yoke/report.hpp>

#include "accelerator/accelerator.hpp"
#include "launch/settings.hpp"

namespace yoke::runtime {

/// What came of preparing the accelerators for a kernel.
struct ready_devices {
  std::vector<devices::accelerator*> able;
  std::vector<omission> left_out;
};

struct device_preparation {
  enum class stage : std::uint8_t { unasked, asked, ready };

  std::atomic<stage> now = stage::unasked;
  ready_devices result;  ///< It does not change once it is ready.
};

/// A decision for one device alone, which later launches of a like size follow without planning.
struct verdict {
  std::size_t device = 0;  ///< Its number.
  /// What the host lacked of the buffers. A verdict for the host does not hold once that is much more.
  std::int64_t bytes_away = 0;
};

class kernel_usage {
 public:
  /// Two settings decide which devices `auto` may use, so there is one for each choice of them.
  device_preparation& preparation_for(const settings& wanted) {
    return preparations_[(wanted.cpu_devices ? 2U : 0U) + (wanted.allow_inexact ? 1U : 0U)];
  }

  /// `computing` is the part of `seconds` that did not go to fetching buffers.
  void note_host_run(std::int64_t items, double computing, double seconds);
  /// In all so far, but for brief launches.
  [[nodiscard]] double host_seconds() const { return host_seconds_.load(std::memory_order_relaxed); }
  /// Computing alone, by the latest run, or 0 if there was none.
  [[nodiscard]] double expected_host_seconds(std::int64_t items) const;
  /// Whether the host would be done before any accelerator could answer.
  [[nodiscard]] bool is_brief(std::int64_t items) const;
  /// The host's seconds since the last call that returned any, once those are a millisecond. This keeps small launches
  /// away from what all threads share.
  double take_unreported_seconds();

  /// Adds to the seconds of copying that came of its having no code for the device with its buffers, and returns them.
  double count_detour(double seconds) { return detour_seconds_ += seconds; }

  /// Planning takes tens of microseconds. So a verdict holds until launches have run for 200 times as long.
  void note_verdict(std::int64_t items, std::optional<verdict> taken, double planning_seconds);
  [[nodiscard]] std::optional<verdict> verdict_for(std::int64_t items) const;
  void count_against_verdict(std::int64_t items, double seconds);
  /// Of all kernels. One that becomes ready for a device may change what is best for those that share its buffers.
  static void end_all_verdicts();

  std::atomic<bool> can_share = true;  ///< As the latest planning of more than one item found.

 private:
  struct timed_verdict {
    std::atomic<float> seconds_left = 0;
    std::atomic<std::uint16_t> device = 0;
    std::atomic<std::uint16_t> epoch = 0;
    std::atomic<std::int64_t> bytes_away = 0;
  };

  std::array<device_preparation, 4> preparations_;
  std::atomic<double> host_seconds_ = 0;
  std::atomic<double> reported_seconds_ = 0;
  std::atomic<double> detour_seconds_ = 0;
  std::atomic<double> host_item_seconds_ = 0;
  std::array<timed_verdict, 64> verdicts_;  ///< By size class.
};

}  // namespace yoke::runtime
