#include "host/threads.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <string_view>
#include <yoke/error.hpp>

#include "environment.hpp"

// What is made with `new` here is never destroyed, so that destructors of the user's globals can still launch.

namespace yoke::devices {
namespace {

constexpr unsigned most_threads = 1024;
constinit std::atomic<unsigned> thread_limit = ~0U;

unsigned usable_cpus() {
  const auto allowed = static_cast<unsigned>(tbb::info::default_concurrency());
  return std::min({allowed, cpu_quota().value_or(allowed), thread_limit.load()});
}

unsigned decide_thread_count() {
  const char* setting = support::variable("YOKE_HOST_THREADS");
  if (*setting == '\0') return usable_cpus();
  const std::string_view text = setting;
  unsigned count = 0;
  const auto parsed = std::from_chars(text.begin(), text.end(), count);
  if (parsed.ptr != text.end() || count < 1 || count > most_threads) {
    throw usage_error(fmt::format("YOKE_HOST_THREADS is \"{}\".\nSet it to a whole number from 1 to {}, or unset it.",
                                  text, most_threads));
  }
  return count;
}

/// Null if oneTBB's own count is right. Launches then run in the caller's arena, and obey its limits.
tbb::task_arena* own_arena() {
  static tbb::task_arena* const arena = []() -> tbb::task_arena* {
    const auto threads = static_cast<int>(host_thread_count());
    if (threads == tbb::info::default_concurrency()) return nullptr;
    // A lower global limit of the user's still wins.
    if (threads > tbb::info::default_concurrency()) {
      [[maybe_unused]] static const auto* const limit =
          new tbb::global_control(tbb::global_control::max_allowed_parallelism, host_thread_count());
    }
    return new tbb::task_arena(threads);
  }();
  return arena;
}

}  // namespace

unsigned host_thread_count() {
  static const unsigned count = decide_thread_count();
  return count;
}

bool host_has_spare_cpu() {
  static const bool has_one = usable_cpus() > host_thread_count();
  return has_one;
}

void limit_host_threads(unsigned most) { thread_limit = std::max(most, 1U); }

void run_isolated(support::function_ref<void()> work) {
  if (host_thread_count() == 1) return work();
  tbb::this_task_arena::isolate(work);
}

void run_on_host_threads(std::int64_t count, std::int64_t grain, void (*body)(const void*, std::int64_t, std::int64_t),
                         const void* context) {
  if (host_thread_count() == 1 || count <= grain) return body(context, 0, count);
  const auto run = [&] {
    // Isolated from the caller's group: if that were cancelled, the loop would stop early and say nothing.
    tbb::task_group_context group(tbb::task_group_context::isolated);
    tbb::parallel_for(
        tbb::blocked_range<std::int64_t>(0, count, static_cast<std::size_t>(grain)),
        [&](const auto& part) { body(context, part.begin(), part.end()); }, group);
  };
  own_arena() != nullptr ? own_arena()->execute(run) : run();
}

}  // namespace yoke::devices
