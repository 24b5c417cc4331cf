#pragma once

// The child of a fork has only the thread that forked. Whatever another thread had locked or half made stays so for
// ever. So a fork waits until no other thread is in such a state, and those that come meanwhile wait for the fork.
//
// The initialiser of each `static` in a function counts as such a state without saying so: see fork_gate.cpp.

#include <mutex>

namespace yoke::support {

/// While it lives, a fork on another thread waits. It must not live across a kernel, or the user's own code.
class fork_delay {
 public:
  fork_delay();
  ~fork_delay();
  fork_delay(const fork_delay&) = delete;
  fork_delay& operator=(const fork_delay&) = delete;
};

/// A mutex that delays forks while it is held. It is for all that a launch on the host uses, and so a child does.
class mutex {
 public:
  /// Throws std::system_error instead of waiting for a thread that a fork has left behind.
  void lock();
  bool try_lock();
  void unlock();

 private:
  std::mutex inner_;
};

/// Whether this process is the child of a fork that gave up waiting, which it does after ten seconds.
bool fork_cut_work_short();

}  // namespace yoke::support
