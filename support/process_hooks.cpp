#include "process_hooks.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>

namespace yoke::support {
namespace {

constinit std::atomic<bool> closing = false;
constinit std::atomic<bool> exiting = false;
constinit std::array<std::atomic<void (*)()>, static_cast<std::size_t>(shutdown_step::save_program) + 1> hooks{};
constinit std::atomic<bool> forked = false;
constinit std::atomic<bool> has_static_objects = false;

void shut_down() {
  closing = true;
  if (exiting) return;
  for (const auto& step : hooks) {
    if (const auto hook = step.load()) hook();
  }
}

/// A build that is running makes static objects that are newer than any handler of ours. But exit() destroys the
/// calling thread's own objects before it turns to those.
[[maybe_unused]] const bool main_thread_is_watched = [] {
  if (syscall(SYS_gettid) != getpid()) return false;
  thread_local const struct watcher {
    ~watcher() {
      shut_down();
      // A driver's thread-local objects are newer than this one, so on this thread they are already gone.
      exiting = has_static_objects.load();
    }
  } at_exit;
  return true;
}();

void forget_parents_hooks() {
  forked = true;
  for (auto& step : hooks) step = nullptr;
}

[[maybe_unused]] const bool forks_are_watched = pthread_atfork(nullptr, nullptr, forget_parents_hooks) == 0;

}  // namespace

// Handlers and destructors run from the newest to the oldest.
exit_watch::~exit_watch() {
  has_static_objects = true;
  std::atexit([] {
    shut_down();
    exiting = true;
  });
}

void at_shutdown(shutdown_step step, void (*hook)()) {
  auto& registered = hooks[static_cast<std::size_t>(step)];
  if (registered.load(std::memory_order_relaxed) != hook) registered = hook;
}

void after_fork(void (*hook)()) { pthread_atfork(nullptr, nullptr, hook); }

bool process_is_forked() { return forked; }
bool process_is_closing() { return closing; }
bool process_is_exiting() { return exiting; }

}  // namespace yoke::support
