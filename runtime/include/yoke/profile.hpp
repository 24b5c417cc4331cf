#pragma once

// Where a program's time goes.

#include <cstdint>
#include <string>
#include <vector>

namespace yoke {

/// Times its scope, for the profile and for YOKE_TRACE. Timers may nest, and any thread may have them.
class scoped_timer {
 public:
  /// Throws usage_error if YOKE_TRACE names a file that cannot be written.
  explicit scoped_timer(std::string name);
  ~scoped_timer();
  scoped_timer(const scoped_timer&) = delete;
  scoped_timer& operator=(const scoped_timer&) = delete;

 private:
  std::string name_;
  std::int64_t began_;
};

/// All timers of one name, or all launches of one kernel.
struct profile_entry {
  std::string name{};      ///< The timer's or the kernel's.
  bool is_launch = false;  ///< False for a timer.
  std::int64_t calls = 0;  ///< How often it ran.
  double seconds = 0;      ///< The time of all calls together.
  /// The seconds of the quickest call, and of the slowest.
  double shortest = 0;
  double longest = 0;
};

/// Empties the profile. Timers always count in it, and launches from now on.
void start_profile();

/// The profile's entries, from the longest total time to the shortest.
std::vector<profile_entry> profile();

/// The profile as a table for people to read.
std::string profile_table();

}  // namespace yoke
