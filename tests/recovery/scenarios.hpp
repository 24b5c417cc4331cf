#pragma once

// Launches that check their own results, for sweeps of faults.

#include "support/support.hpp"

namespace yoke::testing::scenarios {

inline constexpr std::int64_t rows = 64;
inline constexpr std::int64_t cols = 80;
inline constexpr std::int64_t n = rows * cols;

/// Adds to a view in place, writes another transposed, adds at scattered places and counts. Expects each to happen
/// once.
inline report update_views(const options& settings) {
  static const auto where = tabulate<int>(n, [](auto k) { return k * 7 % n; });
  std::vector<int> counts = counting<int>(n);
  std::vector<int> turned(n, -1);
  std::vector<int> scattered(n, 5);
  std::vector<int> bins(8, 3);
  const auto kernel = [&](auto row, auto col) {
    const auto at = row * cols + col;
    view{turned}[col * rows + row] = view{counts}[at] += 1;
    disjoint(view{scattered})[view{where}[at]] += 1;
    atomic_add(view{bins}[at % 8], 1);
  };
  report done = parallel_for(range2{rows, cols}, kernel, settings);
  EXPECT_EQ(counts, counting<int>(n, 1));
  EXPECT_EQ(turned, tabulate<int>(n, [](auto k) { return k % rows * cols + k / rows + 1; }));
  EXPECT_EQ(std::ranges::count(scattered, 6), n);
  EXPECT_THAT(bins, Each(3 + n / 8));
  return done;
}

/// Three steps on buffers, whose only copies are on devices in between.
inline void update_buffers(const options& settings) {
  buffer<int> counts(counting<int>(n));
  buffer<int> shifted(n);
  for (int step = 0; step < 2; ++step) parallel_for(n, [&](auto i) { counts[i] += 1; }, settings);
  parallel_for(n, [&](auto i) { shifted[i] = counts[n - 1 - i]; }, settings);
  EXPECT_EQ(counts.to_vector(), counting<int>(n, 2));
  EXPECT_EQ(shifted.to_vector(), tabulate<int>(n, [](auto k) { return n + 1 - k; }));
}

}  // namespace yoke::testing::scenarios
