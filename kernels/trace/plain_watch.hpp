#pragma once

// Finds the plain variables that a body of if_ or of a loop changes. They would change once, while tracing, whichever
// items run the body and however often.
//
// A body is called through a pointer from this library, so the compiler cannot spill into the frames around it
// meanwhile. If their bytes change, the body wrote to one of their variables. Assigning to a traced variable changes no
// byte.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>
#include <yoke/detail/record.hpp>

#include "interval.hpp"

namespace yoke::ir {

struct recorder;

inline std::int64_t address_of(const void* place) { return reinterpret_cast<std::intptr_t>(place); }

/// The addresses of the stack that the caller runs on. Empty on one that the program made itself, as for a fibre.
support::interval own_stack();

/// A byte of the launching code's stack that changed while a body was traced. It may be another thread's doing.
struct plain_change {
  std::int64_t address;
  const char* construct;
  detail::site where;
};

/// The state of the plain variables when a body began.
class plain_watch {
 public:
  /// Watches the kernel's frames above `frame`, unless that is null. If the recorder has a reach, also what the kernel
  /// and the body captured on this thread's stack.
  plain_watch(recorder& of, const void* frame, detail::closure captures, const char* construct, detail::site where);

  /// Throws usage_error if one of the kernel's own variables has changed, and lists the others in the recorder.
  void compare() const;

  struct state {
    std::uint64_t frames = 0;  ///< Their hash.
    std::vector<std::byte> captured;
  };
  [[nodiscard]] state now() const;
  void accept_changes_since(const state& then);

 private:
  void find_captured(detail::closure captures);

  recorder& recorder_;
  const char* construct_;
  detail::site where_;
  support::interval frames_;
  std::vector<support::interval> captured_;
  state expected_;
};

/// Calls `change`, and no open watch of this thread minds what that does. It is for Yoke's own bookkeeping in an object
/// of the user's.
void overlook(const std::function<void()>& change);

/// When a trace ends: throws usage_error for a change in the recorder's list that the kernel made.
void refuse_plain_changes(const recorder& of);

}  // namespace yoke::ir
