// What one rank spends on its own records in each launch, as the number of ranks grows. The others are not there: each
// seems to say what this one says, and nothing is sent.

#include <fmt/format.h>

#include <yoke/detail/rank_link.hpp>
#include <yoke/yoke.hpp>

#include "one_core_each.hpp"
#include "suite/race.hpp"

namespace {

void echo(std::span<const std::byte> own, std::span<std::byte> all) {
  for (auto at = all.begin(); at != all.end();) at = std::ranges::copy(own, at).out;
}

void time_steps(int ranks) {
  yoke::detail::join_ranks({.rank = ranks / 2, .ranks = ranks, .gather_all = echo, .exchange = [](auto, auto) {}});
  const int points = 1024 * ranks;
  yoke::buffer<float> now(points + 2);
  yoke::buffer<float> next(now.size());
  const auto step = [&](int count) {
    yoke::parallel_for(count, [&](auto i) { next[i + 1] = 0.5F * (now[i] + now[i + 2]); }, {.devices = "host"});
    std::swap(now, next);
  };
  int shrinking = points;
  const std::vector<std::function<void()>> rivals{[&] { step(points); }, [&] { step(--shrinking); }};
  const std::vector<suite::timings> seconds = suite::race(rivals, 21);
  fmt::print("| {} | {:.0f} | {:.0f} |\n", ranks, 1e6 * suite::median(seconds[0]), 1e6 * suite::median(seconds[1]));
  yoke::detail::leave_ranks();
}

int run(int /*argc*/, char** /*argv*/) {
  fmt::print("| Ranks | A repeated launch (µs) | With new regions |\n|---|---|---|\n");
  for (const int ranks : {2, 16, 128, 1024}) time_steps(ranks);
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(run, argc, argv); }
