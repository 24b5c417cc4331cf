#pragma once

#include "launch_state.hpp"

namespace yoke::runtime {

/// Enters a launch in the profile and the timeline, if either is on.
class launch_observer {
 public:
  explicit launch_observer(const launch& call);
  ~launch_observer();
  launch_observer(const launch_observer&) = delete;
  launch_observer& operator=(const launch_observer&) = delete;

 private:
  const launch& call_;
  std::optional<support::clock::time_point> began_;
};

}  // namespace yoke::runtime
