// Reductions on the host beside their twins: one over a box beside a flat one, and a small one beside a small loop.

#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>
#include <yoke/yoke.hpp>

#include "one_core_each.hpp"
#include "suite/race.hpp"

namespace {

/// Prints the microseconds of one call of each, and the median of their ratios.
template <class Own, class Twin>
void compare(std::string_view name, int calls, const Own& own, const Twin& twin) {
  const auto repeated = [calls](const auto& call) {
    return [calls, &call] {
      for (int k = 0; k < calls; ++k) (void)call();
    };
  };
  const std::array<std::function<void()>, 2> rivals{repeated(own), repeated(twin)};
  suite::race(rivals, 2);
  const std::vector<suite::timings> seconds = suite::race(rivals, 21);
  std::vector<double> ratios = seconds[0];
  for (std::size_t k = 0; k < ratios.size(); ++k) ratios[k] /= seconds[1][k];
  fmt::print("| {} | {:.1f} | {:.1f} | {:.2f} |\n", name, 1e6 * suite::median(seconds[0]) / calls,
             1e6 * suite::median(seconds[1]) / calls, suite::median(ratios));
}

void require(bool holds, std::string_view name) {
  if (!holds) throw std::runtime_error(fmt::format("the results of \"{}\" differ", name));
}

template <class T>
yoke::buffer<T> some_numbers(std::int64_t count) {
  yoke::buffer<T> numbers(count);
  yoke::parallel_for(count, [&](auto i) { numbers[i] = yoke::cast<T>(i * 7919 % 1009) / 1009; });
  return numbers;
}

/// A dot product over a box, in arrays with `gap` elements after each row and as many rows after each plane.
template <class T>
void time_box(std::int64_t planes, std::int64_t rows, std::int64_t columns, std::int64_t gap) {
  const std::int64_t count = planes * rows * columns;
  const std::int64_t pitch = columns + gap;
  const auto cell = [&](auto z, auto y, auto x) { return (z * (rows + gap) + y) * pitch + x; };
  const yoke::buffer<T> a = some_numbers<T>(cell(planes, 0, 0));
  const yoke::buffer<T> b = some_numbers<T>(cell(planes, 0, 0));
  yoke::buffer<T> flat_a(count);
  yoke::buffer<T> flat_b(count);
  const yoke::range3 box{planes, rows, columns};
  yoke::parallel_for(box, [&](auto z, auto y, auto x) {
    flat_a[(z * rows + y) * columns + x] = a[cell(z, y, x)];
    flat_b[(z * rows + y) * columns + x] = b[cell(z, y, x)];
  });
  const auto product = [&](auto z, auto y, auto x) { return a[cell(z, y, x)] * b[cell(z, y, x)]; };
  const auto own = [&] {
    if (planes > 1) return yoke::parallel_reduce(box, yoke::sum, product);
    return yoke::parallel_reduce(yoke::range2{rows, columns}, yoke::sum,
                                 [&](auto y, auto x) { return product(0, y, x); });
  };
  const auto twin = [&] {
    return yoke::parallel_reduce(count, yoke::sum, [&](auto i) { return flat_a[i] * flat_b[i]; });
  };
  const std::string name = fmt::format("{}{} x {} {}{}", planes > 1 ? fmt::format("{} x ", planes) : "", rows, columns,
                                       sizeof(T) == 4 ? "floats" : "doubles", gap > 0 ? ", with gaps" : "");
  require(own() == twin(), name);
  compare(name, static_cast<int>(10'000'000 / count + 1), own, twin);
}

void time_small(std::int64_t count) {
  const yoke::buffer<double> x = some_numbers<double>(count);
  yoke::buffer<double> y(count);
  compare(
      fmt::format("A dot product of {} doubles", count), 500,
      [&] { return yoke::parallel_reduce(count, yoke::sum, [&](auto i) { return x[i] * y[i]; }); },
      [&] { return yoke::parallel_for(count, [&](auto i) { y[i] += 2 * x[i]; }); });
}

/// As in a search for pivots: no launch is like an earlier one.
void time_shrinking() {
  constexpr std::int64_t count = 3000;
  const yoke::buffer<double> x = some_numbers<double>(count);
  yoke::buffer<double> y(count);
  std::int64_t calls = 0;
  const auto rest = [&] { return yoke::range{++calls % 2000, count}; };
  compare(
      "An argmax of a range that shrinks", 1000,
      [&] { return yoke::parallel_reduce(rest(), yoke::argmax, [&](auto i) { return abs(x[i]); }); },
      [&] { return yoke::parallel_for(rest(), [&](auto i) { y[i] = abs(x[i]); }); });
}

int run(int /*argc*/, char** /*argv*/) {
  setenv("YOKE_DEVICES", "host", 0);
  fmt::print("| us | Over a box | Flat | Ratio |\n|---|---|---|---|\n");
  for (const std::int64_t gap : {0, 2}) {
    time_box<double>(1, 2000, 2000, gap);
    time_box<double>(1, 500, 500, gap);
    time_box<float>(1, 500, 500, gap);
    time_box<double>(100, 100, 100, gap);
    time_box<double>(1, 5000, 50, gap);
    time_box<double>(1, 20'000, 12, gap);
    time_box<double>(1, 80'000, 3, gap);
    time_box<float>(300, 300, 3, gap);
  }
  fmt::print("\n| us | Reduction | parallel_for | Ratio |\n|---|---|---|---|\n");
  for (const std::int64_t count : {100, 1000, 4096, 10'000}) time_small(count);
  time_shrinking();
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(run, argc, argv); }
