#include "exit_watch.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

namespace yoke::devices {
namespace {

constinit std::atomic<bool> closing = false;
constinit std::atomic<bool> exiting = false;
constinit std::atomic<void (*)()> settler = nullptr;
constinit std::atomic<pid_t> settler_process = 0;

void close_down() {
  closing = true;
  if (!exiting && settler_process == getpid()) settler.load()();
}

/// A build that is running makes static objects that are newer than any handler of ours. But exit() destroys the
/// calling thread's own objects before it turns to those.
[[maybe_unused]] const bool main_thread_is_watched = [] {
  if (gettid() != getpid()) return false;
  thread_local const struct watcher {
    ~watcher() { close_down(); }
  } at_exit;
  return true;
}();

}  // namespace

// Handlers and destructors run from the newest to the oldest.
exit_watch::~exit_watch() {
  std::atexit([] {
    close_down();
    exiting = true;
  });
}

void before_exit(void (*settle)()) {
  settler = settle;
  settler_process = getpid();
}

bool process_is_closing() { return closing; }
bool process_is_exiting() { return exiting; }

}  // namespace yoke::devices
