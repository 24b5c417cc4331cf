#include <limits>
#include <random>

#include "clock_model.hpp"
#include "split.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

using scheduler::interval;
using scheduler::split_evenly;
using scheduler::split_in_proportion;

TEST(clock_model, a_unit_is_the_sum_of_its_clocks_less_what_it_lacks) {
  const scheduler::unit_description bare{{1000, 600}, {}};
  const scheduler::unit_description able{{1000, 600}, {.double_precision = true, .atomics = true}};
  EXPECT_EQ(unit_performance(bare, {}), 1600);
  EXPECT_EQ(unit_performance(bare, {.double_precision = true}), 200);
  EXPECT_EQ(unit_performance(bare, {.atomics = true}), 0);
  EXPECT_EQ(unit_performance(able, {.double_precision = true, .atomics = true}), 1600);
  EXPECT_EQ(scheduler::device_performance(std::array{bare, able}, {.double_precision = true}), 1800);
}

TEST(clock_model, each_level_of_the_platform_tree_sums_the_one_below) {
  const compute_unit core{.elements = {{3000}, {3000}}};
  const compute_unit shader{.elements = {32, {500}}, .double_precision = false, .atomics = false};
  const platform machine{{{.units = {core, core}}, {.units = {shader, shader, shader}}}};
  EXPECT_EQ(predict_performance(core.elements[0], {}), 3000);
  EXPECT_EQ(predict_performance(shader, {}), 16000);
  EXPECT_EQ(predict_performance(machine.devices[1], {.uses_double = true}), 6000);
  EXPECT_EQ(predict_performance(machine, {}), 60000);
  EXPECT_EQ(predict_performance(machine, {.uses_atomics = true}), 12000);
}

TEST(even_split, the_first_devices_get_the_remainder) {
  EXPECT_THAT(split_evenly(11, 3), ElementsAre(interval{0, 4}, interval{4, 8}, interval{8, 11}));
  EXPECT_THAT(split_evenly(2, 3), ElementsAre(interval{0, 1}, interval{1, 2}, interval{2, 2}));
  EXPECT_THAT(split_evenly(0, 2), ElementsAre(interval{0, 0}, interval{0, 0}));
}

TEST(proportional_split, a_weight_of_zero_gets_nothing_unless_all_are_zero) {
  EXPECT_THAT(split_in_proportion(100, std::array{3.0, 0.0, 1.0, 0.0}),
              ElementsAre(interval{0, 75}, interval{75, 75}, interval{75, 100}, interval{100, 100}));
  EXPECT_EQ(split_in_proportion(7, std::array{0.0, 0.0}), split_evenly(7, 2));
}

TEST(proportional_split, the_intervals_cover_the_range_and_each_is_within_one_of_its_proportion) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    const auto count = static_cast<std::int64_t>(random() >> (14 + random() % 50));
    const auto weights = tabulate<double>(1 + round % 7, [&](auto) { return 1 + random() % 100000; });
    const double total = std::reduce(weights.begin(), weights.end());
    const std::vector<interval> parts = split_in_proportion(count, weights);
    std::int64_t next = 0;
    for (std::size_t k = 0; k < weights.size(); next = parts[k++].last) {
      ASSERT_EQ(parts[k].first, next);
      ASSERT_NEAR(static_cast<double>(parts[k].last - next), static_cast<double>(count) * weights[k] / total, 1.25);
    }
    ASSERT_EQ(next, count);
  }
}

TEST(splits, the_largest_range_does_not_overflow) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  EXPECT_THAT(split_evenly(most, 2), ElementsAre(interval{0, most / 2 + 1}, interval{most / 2 + 1, most}));
  EXPECT_EQ(split_in_proportion(most, std::array{1e-300, 1e300}).back(), (interval{0, most}));
}

}  // namespace
}  // namespace yoke::testing
