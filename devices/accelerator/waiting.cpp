#include "accelerator/waiting.hpp"

#include <algorithm>
#include <thread>

namespace yoke::devices {
namespace {

using support::clock;
using namespace std::chrono_literals;

/// About the most by which a sleep overruns.
constexpr clock::duration sleep_error = 150us;

/// 0 for a spin.
clock::duration next_nap(clock::time_point began, const wait_hint& hint) {
  const clock::time_point now = clock::now();
  const clock::duration left = std::max(hint.expected, began) - now;
  if (hint.is_alone && left < sleep_error && -left < 2 * sleep_error) return {};
  // Naps grow with the time waited, so a guess that is far too early or too late costs only a fraction.
  const clock::duration nap = left < sleep_error ? -left / 8
                              : hint.is_alone    ? std::min(left - sleep_error, (now - began) / 4)
                                                 : left / 2;
  return std::clamp<clock::duration>(nap, 20us, 10ms);
}

}  // namespace

fence_status waiter::operator()(const fence& end, const wait_hint& hint) const {
  // Intel's CPU runtime leaves one core to the thread that waits for it.
  if (waits_asleep_ || (runs_on_host_cores_ && hint.is_alone)) return driver_.wait(end);
  for (std::optional<clock::time_point> began; !driver_.has_ended(end);) {
    if (!began) began = clock::now();
    // A spin does not yield, since on a busy machine that gives the core away for milliseconds.
    if (const clock::duration nap = next_nap(*began, hint); nap > clock::duration()) std::this_thread::sleep_for(nap);
  }
  return driver_.wait(end);
}

void waiter::require(const fence& end, const wait_hint& hint) const {
  if (const fence_status status = (*this)(end, hint); status.failure) throw driver_error(*status.failure);
}

}  // namespace yoke::devices
