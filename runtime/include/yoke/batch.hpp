#pragma once

#include <concepts>
#include <yoke/report.hpp>

namespace yoke {
namespace detail {
report run_batch(void (*call)(void* body), void* body);
}

/// Calls `body`, and returns when all its launches have ended, with one report for them all.
///
/// Meanwhile this thread's launches on buffers may return before they have run, with an empty report. Yoke can then
/// fuse them, keep their data in the cache, or queue them on a device. Whatever uses one of those buffers waits for
/// them, so the results are the same as without the batch.
template <std::invocable Body>
report batch(Body&& body) {
  auto call = [&body] { body(); };
  return detail::run_batch([](void* own) { (*static_cast<decltype(call)*>(own))(); }, &call);
}

}  // namespace yoke
