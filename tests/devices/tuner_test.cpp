#include "tuner.hpp"

#include <deque>
#include <random>
#include <thread>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

using devices::tuner;

constexpr std::int64_t usual_items = 600'000;
constexpr double compilation = 0.02;

/// A kernel whose candidates take these nanoseconds for an item, once they are compiled.
struct made_up_kernel {
  explicit made_up_kernel(std::vector<double> nanoseconds, const std::string& key = "")
      : cost(std::move(nanoseconds)), choices(key, cost.size(), compilation), runs(cost.size()) {}

  void run(std::int64_t items = usual_items, double factor = 1) {
    const std::size_t chosen = choices.next(items);
    const double seconds = 1e-9 * cost[chosen] * static_cast<double>(items) * factor +
                           (runs[chosen]++ == 0 && chosen > 0 ? compilation : 0);
    choices.note(chosen, items, seconds);
    total += seconds;
    untuned += 1e-9 * cost[0] * static_cast<double>(items) * factor;
  }
  void repeat(int times) {
    for (; times > 0; --times) run();
  }

  std::vector<double> cost;
  tuner choices;
  std::vector<int> runs;
  double total = 0;
  double untuned = 0;
};

TEST(tuning, a_short_program_makes_no_trial) {
  made_up_kernel kernel({2, 1});
  while (kernel.total < 30 * compilation) kernel.run();
  EXPECT_EQ(kernel.runs[1], 0);
}

TEST(tuning, the_fastest_candidate_is_kept) {
  made_up_kernel kernel({2, 1.7, 5, 1.6, 1.65});
  kernel.repeat(5000);
  EXPECT_TRUE(kernel.choices.is_settled(usual_items));
  EXPECT_EQ(kernel.choices.next(usual_items), 3);
  EXPECT_EQ(kernel.runs[2], 3);
}

TEST(tuning, hopeless_candidates_never_cost_more_than_a_twentieth) {
  made_up_kernel kernel({2, 10, 10, 10, 10});
  for (int k = 0; k < 10000; ++k) {
    kernel.run();
    ASSERT_LT(kernel.total, 1.05 * kernel.untuned);
  }
  EXPECT_TRUE(kernel.choices.is_settled(usual_items));
}

TEST(tuning, noise_seldom_hides_a_gain_or_crowns_a_loser) {
  int right = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    made_up_kernel kernel({2, 1.6, 1.8});
    while (!kernel.choices.is_settled(usual_items))
      kernel.run(usual_items, random() % 20 == 0 ? 5 : 1 + 0.001 * static_cast<double>(random() % 150));
    right += kernel.choices.best(usual_items) == 1 ? 1 : 0;
  }
  EXPECT_GE(right, 95);
}

TEST(tuning, work_that_alternates_or_shrinks_does_not_crown_a_loser) {
  for (const int phase : {0, 1}) {
    made_up_kernel alternating({2, 2.2});
    for (int k = 0; k < 3000; ++k) alternating.run(usual_items, k % 2 == phase ? 1 : 3);
    EXPECT_GT(alternating.runs[1], 2);
    EXPECT_EQ(alternating.choices.best(usual_items), 0);
  }
  made_up_kernel shrinking({2, 2.1, 1.5});
  for (std::int64_t items = 2'000'000; items > usual_items; items -= 500) shrinking.run(items);
  EXPECT_EQ(shrinking.choices.best(usual_items), 2);
}

TEST(tuning, each_size_has_its_own_champion) {
  made_up_kernel kernel({2, 2});
  for (int k = 0; k < 3000; ++k) {
    kernel.cost[1] = 1;
    kernel.run(10 * usual_items);
    kernel.cost[1] = 3;
    kernel.run(usual_items);
  }
  EXPECT_EQ(kernel.choices.best(10 * usual_items), 1);
  EXPECT_EQ(kernel.choices.best(usual_items), 0);
}

TEST(tuning, runs_may_overlap_and_come_from_several_threads) {
  tuner choices("", 3, compilation);
  const auto run_three_at_a_time = [&] {
    std::deque<std::size_t> in_flight;
    for (int k = 0; k < 5000; ++k) {
      in_flight.push_back(choices.next(usual_items));
      if (in_flight.size() < 3) continue;
      choices.note(in_flight.front(), usual_items, in_flight.front() == 1 ? 0.001 : 0.002);
      in_flight.pop_front();
    }
  };
  std::thread other(run_three_at_a_time);
  run_three_at_a_time();
  other.join();
  EXPECT_TRUE(choices.is_settled(usual_items));
  EXPECT_EQ(choices.best(usual_items), 1);
}

TEST(tuning, the_next_program_starts_with_the_choice_and_corrects_it_in_time) {
  const scratch_folder folder;
  const scoped_variable place("YOKE_CACHE_DIR", folder.path);
  made_up_kernel({2, 3, 1}, "kernel").repeat(3000);
  EXPECT_EQ(tuner("another", 3, compilation).next(usual_items), 0);
  EXPECT_EQ(tuner("kernel", 2, compilation).next(usual_items), 0);
  made_up_kernel later({1, 3, 2}, "kernel");
  later.repeat(3000);
  EXPECT_THAT(later.runs, ElementsAre(0, 0, 3000));
  later.repeat(10000);
  EXPECT_EQ(tuner("kernel", 3, compilation).next(usual_items), 0);
}

TEST(tuning, a_withdrawn_candidate_is_not_proposed_again) {
  made_up_kernel kernel({3, 1, 0.5, 2});
  kernel.choices.withdraw(2);
  kernel.repeat(3000);
  EXPECT_EQ(kernel.choices.best(usual_items), 1);
  kernel.choices.withdraw(1);
  kernel.repeat(3000);
  EXPECT_EQ(kernel.choices.best(usual_items), 3);
  EXPECT_EQ(kernel.runs[2], 0);
}

TEST(tuning, it_can_be_turned_off) {
  const scoped_variable off("YOKE_TUNE", "0");
  made_up_kernel kernel({2, 1});
  kernel.repeat(3000);
  EXPECT_EQ(kernel.runs[1], 0);
  const scoped_variable wrong("YOKE_TUNE", "no");
  EXPECT_THAT(message_of<usage_error>(devices::tuning_is_on), HasSubstr("YOKE_TUNE is \"no\""));
}

}  // namespace
}  // namespace yoke::testing
