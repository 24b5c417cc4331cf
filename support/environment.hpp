#pragma once

// A driver may call setenv while it loads, as PoCL does, and that frees the list of variables. Drivers load in the
// background, when the program's own threads may be reading that list.

#include <shared_mutex>

namespace yoke::support {

/// The process's variables, as `environ` has them. The list stays valid while this object lives, which must be briefly.
class environment_view {
 public:
  environment_view();

  /// Ends with a null. It may be null itself.
  [[nodiscard]] char* const* entries() const { return entries_; }

 private:
  std::shared_lock<std::shared_mutex> lock_;
  char* const* entries_;
};

/// As getenv, but "" for a variable that is not set.
const char* variable(const char* name);

/// While it lives, Yoke reads a copy of the list that is never freed. So does the program, until the first new
/// variable.
class environment_guard {
 public:
  environment_guard();
  ~environment_guard();
  environment_guard(const environment_guard&) = delete;
  environment_guard& operator=(const environment_guard&) = delete;
};

}  // namespace yoke::support
