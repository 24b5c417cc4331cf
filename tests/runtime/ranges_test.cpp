#include <limits>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(ranges);

constexpr std::int64_t two_to(int power) { return std::int64_t{1} << power; }

TEST_P(ranges, every_item_of_any_count_runs_once) {
  for (const int count : {0, 1, 2, 3, 7, 31, 67, 257, 10007}) {
    std::vector<int> visits(static_cast<std::size_t>(count) + 1);
    const report done = parallel_for(count, [&](auto i) { view{visits}[i] += 1; });
    EXPECT_EQ(visits, tabulate<int>(count + 1, [&](auto k) { return k < count; })) << count;
    EXPECT_EQ(done.shares.empty(), count == 0);
  }
}

TEST_P(ranges, an_empty_range_does_not_even_trace) {
  int calls = 0;
  parallel_for(-5, [&](auto) { ++calls; });
  parallel_for(range{9, 2}, [&](auto) { ++calls; });
  parallel_for(range2{4, 0}, [&](auto, auto) { ++calls; });
  parallel_for(range3{-1, -1, 3}, [&](auto, auto, auto) { ++calls; });
  EXPECT_EQ(calls, 0);
}

TEST_P(ranges, indices_are_right_across_every_boundary_of_a_type) {
  using limits = std::numeric_limits<std::int64_t>;
  constexpr std::int64_t count = 211;
  for (const std::int64_t first : {-count / 2, two_to(30) - 100, two_to(31) - 100, two_to(32) - 100, -two_to(31) - 100,
                                   limits::min(), limits::max() - count}) {
    std::vector<std::int64_t> seen(count);
    parallel_for(range{first, first + count}, [&](auto i) { view{seen}[i - first] = i; });
    EXPECT_EQ(seen, counting(count, first));
  }
}

TEST_P(ranges, an_array_of_more_than_4_gib_is_indexed_across_those_boundaries) {
  const fenced_memory memory(two_to(32) + 4096, fenced_memory::fence::after);
  const std::span bytes = memory.as<std::uint8_t>();
  for (const std::int64_t first : {two_to(31) - 50, two_to(32) - 50}) {
    parallel_for(range{first, first + 101}, [&](auto i) { view{bytes}[i] = i - first + 1; });
    const std::span around = bytes.subspan(static_cast<std::size_t>(first) - 1, 103);
    EXPECT_EQ(std::vector(around.begin(), around.end()), tabulate<std::uint8_t>(103, [](auto k) { return k % 102; }));
  }
}

TEST(long_ranges, more_than_2_to_the_32_items_run) {
  for (const char* devices : {"host", "opencl:0"}) {
    std::vector<std::int64_t> marks(5);
    const auto mark = [&](auto i) { if_((i & (two_to(30) - 1)) == 3, [&] { view{marks}[i >> 30] = i; }); };
    EXPECT_EQ(parallel_for(two_to(32) + 4, mark, {.devices = devices}).shares.at(0).items, two_to(32) + 4);
    EXPECT_EQ(marks, tabulate<std::int64_t>(5, [](auto k) { return k * two_to(30) + 3; })) << devices;
  }
}

TEST_P(ranges, two_and_three_dimensions_take_any_integer_types) {
  std::vector<std::int64_t> cells(std::size_t{3} * 5 * 37, -1);
  parallel_for(range2{std::uint8_t{15}, 37UL},
               [&](auto row, auto col) { view{cells}[row * 37 + col] = row * 100 + col; });
  EXPECT_EQ(cells, tabulate<std::int64_t>(555, [](auto k) { return k / 37 * 100 + k % 37; }));
  parallel_for(range3{3U, short{5}, 37LL}, [&](auto plane, auto row, auto col) {
    view{cells}[(plane * 5 + row) * 37 + col] = plane * 10000 + row * 100 + col;
  });
  EXPECT_EQ(cells, tabulate<std::int64_t>(555, [](auto k) { return k / 185 * 10000 + k / 37 % 5 * 100 + k % 37; }));
}

TEST_P(ranges, a_tall_range_of_one_column_runs) {
  std::vector<std::int64_t> rows(70001);
  parallel_for(range2{rows.size(), 1}, [&](auto row, auto col) { view{rows}[row + col] = row; });
  EXPECT_EQ(rows, counting<std::int64_t>(rows.size()));
}

TEST(long_ranges, those_that_cannot_be_counted_are_refused) {
  const std::vector<int> nothing;
  EXPECT_THAT(message_of<usage_error>([&] { parallel_for(nothing.size() - 1, [](auto) {}); }), HasSubstr("wrapped"));
  EXPECT_THAT(message_of<usage_error>([] { parallel_for(range2{two_to(32), two_to(31)}, [](auto, auto) {}); }),
              HasSubstr("2^63 items"));
}

}  // namespace
}  // namespace yoke::testing
