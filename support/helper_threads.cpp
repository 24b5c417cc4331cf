#include "helper_threads.hpp"

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>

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

[[noreturn]] void* serve(void* of_pool) {
  pool& helpers = *static_cast<pool*>(of_pool);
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

// In the child of a fork, a thread with the usual size of stack takes over the place of one that was left behind. Mesa
// joins its threads at exit, and would then wait for a helper for ever.
void start_helper(pool& helpers) {
  constexpr std::size_t more_than_usual = 1 << 16;
  pthread_attr_t attributes{};
  pthread_attr_init(&attributes);
  std::size_t usual = 0;
  pthread_attr_getstacksize(&attributes, &usual);
  pthread_attr_setstacksize(&attributes, usual + more_than_usual);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t started{};
  const int failure = pthread_create(&started, &attributes, serve, &helpers);
  pthread_attr_destroy(&attributes);
  if (failure != 0) throw std::system_error(failure, std::generic_category());
}

}  // namespace

void run_on_helper(std::function<void()> work) {
  pool& helpers = the_pool();
  {
    const std::lock_guard lock(helpers.mutex);
    if (helpers.idle <= helpers.waiting.size()) {
      start_helper(helpers);
      ++helpers.idle;
    }
    helpers.waiting.push_back(std::move(work));
  }
  helpers.wanted.notify_one();
}

}  // namespace yoke::support
