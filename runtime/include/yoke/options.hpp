#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace yoke {

/// How a range is shared between devices. Ranges of two and three dimensions are shared in whole rows.
enum class schedule : std::uint8_t {
  adaptive,   ///< Runs as `even` in this version, and the report says so.
  even,       ///< Equal shares, in device order.
  predicted,  ///< Shares in proportion to predict_performance.
  farm,       ///< Runs as `even` in this version, and the report says so.
};

/// The last argument of a launch. What is set here wins over the environment.
struct options {
  /// For messages, reports and dumps.
  std::string name{};
  /// "auto", "all", "host", "opencl", "opencl:N", or a list with commas. If empty: YOKE_DEVICES, or else "auto".
  std::string devices{};
  /// If not set: YOKE_SCHEDULE, or else `even`.
  std::optional<yoke::schedule> schedule{};
  /// Lets devices whose floating point differs from the host's take floating-point work.
  bool allow_inexact = false;
};

}  // namespace yoke
