#pragma once

// Which devices `auto` may consider for a kernel. They are found and compiled for in the background, and only once the
// kernel has run for about as long as that takes, so that a short program neither waits nor pays.

#include <array>
#include <atomic>
#include <vector>

#include "launch_state.hpp"

namespace yoke::runtime {

class variant;

/// What came of preparing the devices.
struct ready_devices {
  std::vector<devices::device*> able;
  std::vector<omission> left_out;
};

/// One kernel's. Threads may share it: the numbers are only hints, so their races do no harm.
class readiness {
 public:
  /// Null until the devices are prepared. It never waits.
  const ready_devices* look(variant& code, const launch& call);
  /// While that is null: the seconds that the host should run before it looks again, and why the devices are out.
  double seconds_until_due(variant& code, const launch& call);
  [[nodiscard]] const char* why_waiting(const launch& call) const;

  void note_host_run(std::int64_t items, double seconds);
  /// By the latest run, or 0 if there was none.
  [[nodiscard]] double expected_host_seconds(std::int64_t items) const;

  /// Planning takes tens of microseconds. So once it has chosen the host alone, launches of up to that size skip it
  /// until they have run for a hundred times as long.
  void note_verdict(std::int64_t items, bool host_alone, double planning_seconds);
  [[nodiscard]] bool host_verdict_holds(std::int64_t items) const;

 private:
  enum class stage : std::uint8_t { waiting, preparing, ready };

  struct preparation {
    std::atomic<stage> now = stage::waiting;
    ready_devices result;
  };

  static std::size_t slot_for(const settings& wanted);
  void start(variant& code, const launch& call);

  std::array<preparation, 4> by_settings_;
  std::atomic<double> host_seconds_ = 0;
  std::atomic<double> host_item_seconds_ = 0;
  std::atomic<double> verdict_expires_ = 0;
  std::atomic<std::int64_t> verdict_items_ = 0;
};

/// Returns once no build runs. Call it when the process is closing, since none starts after that.
void wait_for_background_build();

}  // namespace yoke::runtime
