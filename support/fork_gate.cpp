#include "fork_gate.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <system_error>
#include <thread>

#include "clock.hpp"

namespace yoke::support {
namespace {

constinit std::atomic<int> threads_delaying = 0;
constinit std::atomic<int> forks_waiting = 0;
constinit std::atomic<bool> work_was_cut = false;
constinit thread_local int own_delays = 0;
constinit thread_local bool own_fork_gave_up = false;

void nap_at_gate() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

void begin_delay() {
  if (own_delays++ > 0) return;
  for (++threads_delaying; forks_waiting > 0; ++threads_delaying) {
    --threads_delaying;
    while (forks_waiting > 0) nap_at_gate();
  }
}

void end_delay() {
  if (--own_delays == 0) --threads_delaying;
}

// A driver may fork in the middle of a build, from any of its threads, and the build cannot end before that fork has.
void before_fork() {
  const bool is_inside = own_delays++ > 0;  // The program's own hooks may call Yoke during the fork.
  const clock::time_point deadline = clock::now() + std::chrono::seconds(10);
  ++forks_waiting;
  bool is_quiet = false;
  while (!is_inside && !(is_quiet = threads_delaying == 0) && clock::now() < deadline) nap_at_gate();
  own_fork_gave_up = !is_quiet;
}

void in_parent() {
  --own_delays;
  --forks_waiting;
}

void in_child() {
  threads_delaying = --own_delays > 0 ? 1 : 0;
  forks_waiting = 0;
  if (own_fork_gave_up) work_was_cut = true;
}

[[maybe_unused]] const bool forks_are_gated = pthread_atfork(before_fork, in_parent, in_child) == 0;

}  // namespace

fork_delay::fork_delay() { begin_delay(); }
fork_delay::~fork_delay() { end_delay(); }

void mutex::lock() {
  if (work_was_cut.load(std::memory_order_relaxed)) {
    if (try_lock()) return;
    throw std::system_error(std::make_error_code(std::errc::resource_deadlock_would_occur),
                            "the process was forked while another thread was busy in Yoke");
  }
  begin_delay();
  inner_.lock();
}

bool mutex::try_lock() {
  begin_delay();
  if (inner_.try_lock()) return true;
  end_delay();
  return false;
}

void mutex::unlock() {
  inner_.unlock();
  end_delay();
}

bool fork_cut_work_short() { return work_was_cut; }

// The compiler puts calls of the C++ ABI's __cxa_guard functions around the initialiser of a function's `static`. The
// linker's --wrap sends this library's calls here.
int acquire_static(std::int64_t* guard) asm("__real___cxa_guard_acquire");
void release_static(std::int64_t* guard) asm("__real___cxa_guard_release");
void abort_static(std::int64_t* guard) asm("__real___cxa_guard_abort");
// NOLINTBEGIN(misc-use-internal-linkage): the linker must see them.
[[gnu::visibility("hidden")]] int acquire_gated(std::int64_t* guard) asm("__wrap___cxa_guard_acquire");
[[gnu::visibility("hidden")]] void release_gated(std::int64_t* guard) asm("__wrap___cxa_guard_release");
[[gnu::visibility("hidden")]] void abort_gated(std::int64_t* guard) asm("__wrap___cxa_guard_abort");
// NOLINTEND(misc-use-internal-linkage)

int acquire_gated(std::int64_t* guard) {
  begin_delay();
  const int must_initialise = acquire_static(guard);
  if (must_initialise == 0) end_delay();
  return must_initialise;
}

void release_gated(std::int64_t* guard) {
  release_static(guard);
  end_delay();
}

void abort_gated(std::int64_t* guard) {
  abort_static(guard);
  end_delay();
}

}  // namespace yoke::support
