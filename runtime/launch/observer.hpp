#pragma once

#include "clock.hpp"
#include "launch/launch_request.hpp"

namespace yoke::runtime {

/// Enters a launch in the profile and the timeline, if either is on.
class launch_observer {
 public:
  explicit launch_observer(const launch_request& call);
  ~launch_observer();
  launch_observer(const launch_observer&) = delete;
  launch_observer& operator=(const launch_observer&) = delete;

 private:
  const launch_request& call_;
  std::optional<support::clock::time_point> began_;
};

}  // namespace yoke::runtime
