#pragma once

#include "clock.hpp"
#include "launch/launch_request.hpp"

namespace yoke::runtime {

struct time_span {
  support::clock::time_point began;
  support::clock::time_point ended;
};

/// Enters a launch in the profile and the timeline, if either is on.
class launch_observer {
 public:
  /// The launch lasts as long as this, unless it `ran` before.
  launch_observer(const launch_request& call, const std::optional<time_span>& ran);
  ~launch_observer();
  launch_observer(const launch_observer&) = delete;
  launch_observer& operator=(const launch_observer&) = delete;

 private:
  const launch_request& call_;
  std::optional<support::clock::time_point> began_;
  std::optional<support::clock::time_point> ended_;
};

}  // namespace yoke::runtime
