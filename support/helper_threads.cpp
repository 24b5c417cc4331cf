#include "helper_threads.hpp"

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "process_hooks.hpp"

namespace yoke::support {
namespace {

struct pool {
  std::mutex mutex;
  std::condition_variable wanted;
  std::deque<std::function<void()>> waiting;
  std::size_t idle = 0;
};

/// Never destroyed, since idle helpers sleep in it. The child of a fork has none of them, and starts afresh.
pool& the_pool() {
  static pool* current = [] {
    after_fork([] { current = new pool; });
    return new pool;
  }();
  return *current;
}

[[noreturn]] void serve(pool& helpers) {
  pthread_setname_np(pthread_self(), "yoke-helper");
  for (std::unique_lock lock(helpers.mutex);; ++helpers.idle) {
    helpers.wanted.wait(lock, [&] { return !helpers.waiting.empty(); });
    std::function<void()> work = std::move(helpers.waiting.front());
    helpers.waiting.pop_front();
    --helpers.idle;
    lock.unlock();
    work();
    work = nullptr;
    lock.lock();
  }
}

}  // namespace

void run_on_helper(std::function<void()> work) {
  pool& helpers = the_pool();
  {
    const std::lock_guard lock(helpers.mutex);
    if (helpers.idle <= helpers.waiting.size()) {
      std::thread(serve, std::ref(helpers)).detach();
      ++helpers.idle;
    }
    helpers.waiting.push_back(std::move(work));
  }
  helpers.wanted.notify_one();
}

}  // namespace yoke::support
