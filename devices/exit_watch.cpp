#include "exit_watch.hpp"

#include <atomic>
#include <cstdlib>

namespace yoke::devices {
namespace {

constinit std::atomic<bool> exiting = false;

}  // namespace

// Handlers and destructors run from the newest to the oldest.
void watch_for_exit() {
  std::atexit([] { exiting = true; });
}

bool process_is_exiting() { return exiting; }

}  // namespace yoke::devices
