#pragma once

#include <algorithm>
#include <chrono>

namespace yoke::support {

using clock = std::chrono::steady_clock;

inline double seconds_between(clock::time_point from, clock::time_point to) {
  return std::chrono::duration<double>(to - from).count();
}

/// At most an hour, so that a wild prediction cannot overflow a time.
inline clock::duration duration_of(double seconds) {
  return std::chrono::duration_cast<clock::duration>(std::chrono::duration<double>(std::min(seconds, 3600.0)));
}

}  // namespace yoke::support
