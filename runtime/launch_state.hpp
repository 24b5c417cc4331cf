#pragma once

#include <atomic>
#include <exception>
#include <yoke/report.hpp>

#include "analysis/interval_set.hpp"
#include "device.hpp"
#include "settings.hpp"

namespace yoke::runtime {

/// What an event and its launch tell each other.
struct remote_control {
  std::atomic<bool> cancelled = false;
  std::atomic<std::int64_t> items_done = 0;
};

/// Everything about one launch that does not depend on its kernel's code.
struct launch {
  ir::origin source;
  const options* given;
  settings wanted;
  unsigned rank;
  ir::box range;
  ir::bindings bound{};
  report outcome{};
  remote_control* remote = nullptr;
  /// The positions that have run. A launch that the host runs in one piece does not keep them.
  ir::interval_set done{};
  /// The positions that a device began before it failed. Their results may be half written until they have run again.
  ir::interval_set begun{};
  std::int64_t items_reported = 0;
  /// Not 0 where each position of the range stands for many of the user's items: how many those are in all.
  std::int64_t users_items = 0;

  /// A position or a count of positions, in the user's items.
  [[nodiscard]] std::int64_t for_user(std::int64_t positions) const;
  [[nodiscard]] ir::interval_set for_user(const ir::interval_set& positions) const;
  /// Once, when the launch has ended.
  void count_shares_in_users_items();

  /// Whether somebody may stop it or follow it, so that it must run in short chunks.
  [[nodiscard]] bool is_watched() const { return remote != nullptr || given->stop.stop_possible() || given->progress; }
  [[nodiscard]] bool is_asked_to_stop() const {
    return given->stop.stop_requested() || (remote != nullptr && remote->cancelled);
  }

  void mark_done(ir::interval positions);
  /// Calls the user's function, if the number is new.
  void report_progress(std::int64_t items_done);
  /// Adds to the device's share, which stay in device order.
  void add_share(const share& part);
  void leave_out(const std::string& device, std::string reason);
  /// Throws cancelled_error.
  [[noreturn]] void throw_cancelled() const;
};

/// Throws usage_error inside a progress function, where `what` would wait for the launch that called it.
void refuse_inside_progress(const std::string& what);
bool is_inside_progress();

/// "0 to 9 and 20 to 29", with the first few intervals.
std::string describe(const ir::interval_set& positions);

}  // namespace yoke::runtime
