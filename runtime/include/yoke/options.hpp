#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>
#include <yoke/event.hpp>

namespace yoke {

/// How a range is shared between devices.
enum class schedule : std::uint8_t {
  adaptive,   ///< Follows the devices' measured speeds, so that they end together.
  even,       ///< Equal shares, in device order.
  predicted,  ///< Shares in proportion to predict_performance.
  farm,       ///< Equal packages, which the devices take from a queue.
};

/// The last argument of a launch. What is set here wins over the environment.
struct options {
  /// For messages, reports and dumps.
  std::string name{};
  /// "auto", "all", "host", "gpu", "cuda", "cuda:N", "opencl", "opencl:N", or a list with commas. If empty:
  /// YOKE_DEVICES, or else "auto".
  std::string devices{};
  /// If not set: YOKE_SCHEDULE, or else `adaptive`.
  std::optional<yoke::schedule> schedule{};
  /// Lets devices whose floating point differs from the host's take floating-point work.
  bool allow_inexact = false;
  /// Saves the copy that protects data which a kernel both reads and writes. If a device then fails, the launch throws.
  bool in_place = false;
  /// The launch waits for these, and throws the error of one that failed.
  std::vector<event> after{};
  /// A request to stop ends the launch after the chunks that are running, with cancelled_error.
  std::stop_token stop{};
  /// Called between chunks, on the thread that runs the launch, and at last with `done == total`. An exception from it
  /// ends the launch. It must not launch, or wait for a launch.
  std::function<void(std::int64_t done, std::int64_t total)> progress{};
  /// Gets the report, also of a call that returns something else, or of a launch that throws part-way.
  report* report_to = nullptr;
  /// The launch has so little work that compiling would take longer. `auto` then interprets it, with the same results.
  bool is_slight = false;
  /// If false, an access that Yoke cannot prove to be within its array is not guarded, and is undefined if it is not.
  bool check_bounds = true;
};

}  // namespace yoke
