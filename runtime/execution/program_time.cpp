#include "execution/program_time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <filesystem>
#include <utility>

#include "clock.hpp"
#include "disk_cache.hpp"
#include "fork_gate.hpp"
#include "history.hpp"
#include "process_hooks.hpp"

namespace yoke::runtime {
namespace {

using support::clock;

const clock::time_point program_start = clock::now();
constinit std::atomic<double> in_launches = 0;
constinit std::atomic<double> saved_by_devices = 0;
/// What in_launches should come to, by earlier runs and by the launch that is running.
constinit std::atomic<double> recalled_end = 0;
constinit std::atomic<double> launch_end = 0;

/// A point that runs of one program have in common. Its entry holds two numbers: the lesser of the seconds that
/// launches took from there on in the last two runs, and those of the last.
struct landmark {
  std::string key;
  double reached_at;
  std::optional<double> last_run;
};

constexpr std::size_t most_landmarks = 3;
constinit std::atomic<std::size_t> landmark_count = 0;

struct landmarks {
  support::mutex mutex;
  std::vector<landmark> all;
};

landmarks& passed() {
  static auto* const only = new landmarks;
  return *only;
}

void save_landmarks() {
  // No step towards a device is shorter.
  constexpr double worth_knowing = 0.2;
  const std::lock_guard lock(passed().mutex);
  for (const auto& [key, reached_at, last_run] : std::exchange(passed().all, {})) {
    const double seconds = in_launches - reached_at;
    if (std::max(seconds, last_run.value_or(0)) < worth_knowing) continue;
    support::write_cache(support::entry_kind::rates, key,
                         fmt::format("{} {}", std::min(seconds, last_run.value_or(seconds)), seconds));
  }
}

}  // namespace

void count_launch_seconds(double on_host, double saved) {
  in_launches.fetch_add(on_host, std::memory_order_relaxed);
  if (saved > 0) saved_by_devices.fetch_add(saved, std::memory_order_relaxed);
}

double launch_seconds() { return in_launches; }

void recall_program(const variant& code, std::int64_t items) {
  if (landmark_count >= most_landmarks) return;
  std::error_code unknown;
  const std::string key =
      fmt::format("program\n{}\n{} {}", std::filesystem::read_symlink("/proc/self/exe", unknown).string(),
                  code.identity, scheduler::size_class_of(items));
  const std::unique_lock lock(passed().mutex, std::try_to_lock);
  if (!lock || std::ranges::count(passed().all, key, &landmark::key) > 0) return;
  ++landmark_count;
  support::at_shutdown(support::shutdown_step::save_program, save_landmarks);
  landmark& here = passed().all.emplace_back(landmark{key, in_launches, {}});
  const std::optional<std::string> text = support::read_cache(support::entry_kind::rates, key);
  if (!text) return;
  double lesser = 0;
  const char* const end = text->data() + text->size();
  if (const char* blank = std::from_chars(text->data(), end, lesser).ptr; blank != end)
    std::from_chars(blank + 1, end, here.last_run.emplace());
  recalled_end = here.reached_at + lesser;
}

void foresee(double seconds) { launch_end = in_launches + seconds; }

scheduler::program_times program_times() {
  const double so_far = in_launches;
  return {.so_far = support::seconds_between(program_start, clock::now()) + saved_by_devices,
          .in_launches = so_far,
          .foreseen = std::max({0.0, recalled_end - so_far, launch_end - so_far})};
}

}  // namespace yoke::runtime
