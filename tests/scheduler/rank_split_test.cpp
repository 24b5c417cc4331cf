#include "rank_split.hpp"

#include <random>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

using scheduler::interval;
using scheduler::rank_split;

constexpr std::int64_t all_items = 100'000;

/// Simulates launches, where `cost_up_to` gives the seconds of the first part of the range at a speed of 1. Returns the
/// last one's efficiency without its noise, and how often the shares changed in the second half.
std::pair<double, int> converge(const std::vector<double>& speeds, double (*cost_up_to)(double), int launches) {
  rank_split split(std::vector<double>(speeds.size(), 1));
  std::mt19937 random(1);
  std::vector<interval> shares;
  double longest = 0;
  int changes = 0;
  for (int launch = 0; launch < launches; ++launch) {
    if (std::exchange(shares, split.shares(all_items, 10)) != shares && launch > launches / 2) ++changes;
    std::vector<double> seconds;
    longest = 0;
    for (const interval& part : shares) {
      const double exact = (cost_up_to(static_cast<double>(part.last) / all_items) -
                            cost_up_to(static_cast<double>(part.first) / all_items)) /
                           speeds[seconds.size()];
      longest = std::max(longest, exact);
      seconds.push_back(exact * (1 + static_cast<double>(random() % 100) / 5000));
    }
    split.learn(shares, seconds);
  }
  return {cost_up_to(1) / std::accumulate(speeds.begin(), speeds.end(), 0.0) / longest, changes};
}

TEST(rank_split, unlike_ranks_are_balanced_from_the_second_launch_and_then_stay) {
  const auto even = [](double part) { return part; };
  EXPECT_GT(converge({1, 50, 2, 7}, even, 2).first, 0.97);
  EXPECT_EQ(converge({1, 50, 2, 7}, even, 100).second, 0);
}

TEST(rank_split, it_settles_where_the_dear_items_lie_at_a_cut) {
  const auto crowded = [](double part) { return 0.1 * part + 0.9 * std::clamp((part - 0.5) * 10, 0.0, 1.0); };
  EXPECT_GT(converge({1, 1}, crowded, 30).first, 0.95);
  EXPECT_GT(converge({1, 1, 1, 1}, [](double part) { return part * part * part; }, 40).first, 0.95);
}

TEST(rank_split, shares_cover_the_range_even_with_fewer_units_than_ranks) {
  EXPECT_THAT(rank_split({1, 1, 1}).shares(5, 4), ElementsAre(interval{0, 4}, interval{4, 4}, interval{4, 5}));
}

}  // namespace
}  // namespace yoke::testing
