#pragma once

#include <atomic>

#include "launch/report_entries.hpp"

namespace yoke::runtime {

/// What an event and its launch tell each other.
struct remote_control {
  std::atomic<bool> cancelled = false;
  std::atomic<std::int64_t> items_done = 0;
};

/// A launch while it runs: the request, how far it has got, and its report.
struct launch : launch_request {
  report outcome{};
  remote_control* remote = nullptr;
  /// The positions that have run. A launch that the host runs in one piece does not keep them.
  ir::interval_set done{};
  /// The positions that a device began before it failed. Their results may be half written until they have run again.
  ir::interval_set begun{};
  std::int64_t items_reported = 0;

  /// Whether somebody may stop it or follow it, so that it must run in short chunks.
  [[nodiscard]] bool is_watched() const { return remote != nullptr || given->stop.stop_possible() || given->progress; }
  [[nodiscard]] bool is_asked_to_stop() const {
    return given->stop.stop_requested() || (remote != nullptr && remote->cancelled);
  }

  void mark_done(ir::interval positions);
  /// Calls the user's function, if the number is new.
  void report_progress(std::int64_t items_done);
  /// Throws cancelled_error.
  [[noreturn]] void throw_cancelled() const;
};

/// Throws usage_error inside a progress function, where `what` would wait for the launch that called it.
void refuse_inside_progress(const std::string& what);
bool is_inside_progress();

/// "0 to 9 and 20 to 29", with the first few intervals.
std::string describe(const ir::interval_set& positions);

}  // namespace yoke::runtime
