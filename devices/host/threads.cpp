#include "host/threads.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <future>
#include <string_view>
#include <utility>
#include <yoke/error.hpp>

#include "environment.hpp"
#include "helper_threads.hpp"
#include "process_hooks.hpp"

// What is made with `new` here is never destroyed, so that destructors of the user's globals can still launch.

namespace yoke::devices {
namespace {

constexpr unsigned most_threads = 1024;
constinit std::atomic<unsigned> thread_limit = ~0U;
/// The child of a fork has none of oneTBB's threads, and perhaps a lock that one held.
constinit std::atomic<bool> tbb_is_inherited = false;

constinit thread_local bool stays_on_thread = false;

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

bool may_use_tbb() {
  keep_children_from_tbb();
  return !tbb_is_inherited.load(std::memory_order_relaxed);
}

/// As run_on_host_threads, on helpers. A loop inside such a loop stays on its thread.
void run_without_tbb(std::int64_t count, std::int64_t grain,
                     support::function_ref<void(std::int64_t, std::int64_t)> body) {
  constexpr std::int64_t runs_for_each = 8;
  const std::int64_t length = std::max(grain, count / (runs_for_each * host_thread_count()) + 1);
  const std::int64_t runs = (count - 1) / length + 1;
  std::atomic<std::int64_t> next = 0;
  const auto take_runs = [&]() noexcept {
    std::exception_ptr error;
    const single_thread_scope inside;
    try {
      for (std::int64_t k = next++; k < runs; k = next++) body(k * length, k + 1 == runs ? count : (k + 1) * length);
    } catch (...) {
      next = runs;
      error = std::current_exception();
    }
    return error;
  };
  std::vector<std::future<std::exception_ptr>> others;
  others.reserve(host_thread_count());
  try {
    while (std::ssize(others) + 1 < std::min<std::int64_t>(runs, host_thread_count())) {
      const auto work = std::make_shared<std::packaged_task<std::exception_ptr()>>(take_runs);
      std::future<std::exception_ptr> outcome = work->get_future();
      support::run_on_helper([work] { (*work)(); });
      others.push_back(std::move(outcome));
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work.
  }
  std::exception_ptr first = take_runs();
  for (auto& other : others) {
    if (const std::exception_ptr error = other.get(); !first) first = error;
  }
  if (first) std::rethrow_exception(first);
}

}  // namespace

single_thread_scope::single_thread_scope() : was_open_(std::exchange(stays_on_thread, true)) {}
single_thread_scope::~single_thread_scope() { stays_on_thread = was_open_; }
bool single_thread_scope::is_open() { return stays_on_thread; }

unsigned host_thread_count() {
  static const unsigned count = decide_thread_count();
  return count;
}

bool host_has_spare_cpu() {
  static const bool has_one = usable_cpus() > host_thread_count();
  return has_one;
}

void limit_host_threads(unsigned most) { thread_limit = std::max(most, 1U); }

void keep_children_from_tbb() {
  [[maybe_unused]] static const bool is_noted = (support::after_fork([] { tbb_is_inherited = true; }), true);
}

void run_isolated(support::function_ref<void()> work) {
  if (host_thread_count() == 1 || !may_use_tbb()) return work();
  tbb::this_task_arena::isolate(work);
}

void run_on_host_threads(std::int64_t count, std::int64_t grain, void (*body)(const void*, std::int64_t, std::int64_t),
                         const void* context) {
  if (host_thread_count() == 1 || count <= grain || stays_on_thread) return body(context, 0, count);
  if (!may_use_tbb())
    return run_without_tbb(count, grain, [&](std::int64_t from, std::int64_t to) { body(context, from, to); });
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
