#include "simulated/virtual_clock.hpp"

#include <pthread.h>

#include <array>
#include <ctime>
#include <mutex>
#include <thread>
#include <utility>

namespace yoke::testing {
namespace {

using std::chrono::nanoseconds;
using support::clock;

constexpr std::size_t most_threads = 64;

/// Libraries read the clock before this program's own globals are made, so all of it is constant at first.
struct clock_state {
  std::mutex mutex;
  /// What the virtual and the real clock showed when the first was last stopped or started.
  nanoseconds shown{};
  nanoseconds real{};
  double host_speed = 1;
  /// The processor clocks of the threads that have read the time.
  std::array<clockid_t, most_threads> readers{};
  std::size_t reader_count = 0;
};

constinit clock_state state;
constinit thread_local int stops = 0;
constinit thread_local std::size_t own_reader = 0;  ///< Its position in `readers` plus one.

/// 0 for a thread that has ended.
nanoseconds read(clockid_t which) {
  timespec time{};
  clock_gettime(which, &time);
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

nanoseconds running_time() {
  if (own_reader == 0) {
    own_reader = state.reader_count++ % most_threads + 1;
    pthread_getcpuclockid(pthread_self(), &state.readers[own_reader - 1]);
  }
  const nanoseconds passed = read(CLOCK_MONOTONIC) - state.real;
  return state.shown + (state.host_speed == 1 ? passed : std::chrono::round<nanoseconds>(passed / state.host_speed));
}

}  // namespace

stopped_clock::stopped_clock() {
  if (stops++ > 0) return;
  state.mutex.lock();
  state.shown = running_time();
}

stopped_clock::~stopped_clock() {
  if (--stops > 0) return;
  state.real = read(CLOCK_MONOTONIC);
  state.mutex.unlock();
}

bool stopped_clock::is_held() { return stops > 0; }

void stopped_clock::advance(double seconds) { state.shown += support::duration_of(seconds); }

void stopped_clock::run_long_job(support::function_ref<void()> job) {
  const std::size_t count = std::min(state.reader_count, most_threads);
  std::array<nanoseconds, most_threads> before{};
  for (std::size_t k = 0; k < count; ++k) before[k] = read(state.readers[k]);
  job();
  nanoseconds most{};
  for (std::size_t k = 0; k < count; ++k) {
    if (k + 1 != own_reader) most = std::max(most, read(state.readers[k]) - before[k]);
  }
  state.shown += std::chrono::round<nanoseconds>(most / state.host_speed);
}

void set_host_speed(double factor) {
  const stopped_clock stopped;
  state.host_speed = factor;
}

void pass_time_until(clock::time_point end) {
  constexpr std::chrono::microseconds sleep_error(200);
  for (clock::time_point now = clock::now(); now < end; now = clock::now()) {
    if (end - now > sleep_error) std::this_thread::sleep_for(end - now - sleep_error);
  }
}

}  // namespace yoke::testing

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  using namespace yoke::testing;
  if (stops > 0) return time_point(state.shown);
  const std::lock_guard lock(state.mutex);
  return time_point(running_time());
}
