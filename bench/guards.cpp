// Times kernels whose accesses cannot be proved, with their guards and without. Their data stays in the cache as far as
// it can, so that nothing hides the guards.

#include <random>
#include <yoke/yoke.hpp>

#include "duel.hpp"
#include "one_core_each.hpp"

namespace {

constexpr int items = 1 << 22;
constexpr int bins = 1000;

std::vector<int> random_below(int bound) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run times the same data.
  std::vector<int> numbers(items);
  for (int& number : numbers) number = static_cast<int>(random() % static_cast<unsigned>(bound));
  return numbers;
}

/// `launch(options, results)` must fill the results from zeros.
template <class Launch>
void time_guards(std::string_view name, std::size_t results, const Launch& launch) {
  std::vector<int> guarded(results);
  std::vector<int> unguarded(results);
  bench::duel(
      name, 101, [&] { launch(yoke::options{}, yoke::view{guarded}); },
      [&] { launch(yoke::options{.check_bounds = false}, yoke::view{unguarded}); },
      [&] { return guarded == unguarded; });
}

int time_all(int /*argc*/, char** /*argv*/) {
  fmt::print("| ms | Guarded | Unguarded | Ratio |\n|---|---|---|---|\n");
  const yoke::buffer near(random_below(bins));
  const yoke::buffer far(random_below(items));
  time_guards("Gather from 4 KB", items, [&](const auto& settings, auto out) {
    yoke::parallel_for(items, [&](auto i) { out[i] = far[near[i]]; }, settings);
  });
  time_guards("Gather from 16 MB", items, [&](const auto& settings, auto out) {
    yoke::parallel_for(items, [&](auto i) { out[i] = near[far[i]]; }, settings);
  });
  time_guards("Sum of a gather", 1, [&](const auto& settings, auto out) {
    const auto total = yoke::parallel_reduce(items, yoke::sum, [&](auto i) { return near[near[i]]; }, settings);
    yoke::parallel_for(1, [&](auto) { out[0] = total; }, {.devices = "host"});
  });
  time_guards("Histogram", bins, [&](const auto& settings, auto out) {
    yoke::parallel_for(items, [&](auto i) { yoke::atomic_add(out[near[i]], 1); }, settings);
  });
  constexpr int rows = items / 16;
  time_guards("Sparse product", rows, [&](const auto& settings, auto out) {
    const auto row_sum = [&](auto row) {
      yoke::f32 sum;
      yoke::for_(16 * row, 16 * row + near[row] % 16, [&](auto k) { sum += 0.5F * far[k] * near[near[k]]; });
      out[row] = sum;
    };
    yoke::parallel_for(rows, row_sum, settings);
  });
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(time_all, argc, argv); }
