// Decisions about whole programs.

#include <gmock/gmock.h>

#include <cmath>

#include "home.hpp"
#include "preparation_budget.hpp"

namespace yoke::scheduler {
namespace {

const std::vector<device_model> host_and_gpu{{.key = 0}, {.key = 1, .byte_seconds = 1e-10, .copy_seconds = 1e-5}};

/// Two kernels take turns at changing a buffer of 100 MB, which takes 10 ms to copy. Their seconds are by place.
std::optional<home> home_of(std::vector<double> first, std::vector<double> second, std::size_t seconds_buffer = 0) {
  const past_buffer on_host{.missing = {0, 1}, .uploads_last = 100, .results_stay = 100};
  const recent_past past{.launches = {{1, std::move(first), {{0, 1e8, true, true}}},
                                      {2, std::move(second), {{seconds_buffer, 1e8, true, true}}}},
                         .order = {0, 1, 0, 1},
                         .buffers = {on_host, on_host}};
  return find_home(past, 2, host_and_gpu).base;
}

TEST(home, a_kernel_that_prefers_the_host_follows_one_that_gains_more_elsewhere) {
  EXPECT_EQ(home_of({8e-3, 1e-3}, {1e-3, 2e-3}).value().key, 1);
  EXPECT_EQ(home_of({2e-3, 1e-3}, {1e-3, 8e-3}).value().key, 0);
}

TEST(home, a_kernel_that_is_bound_to_the_host_holds_the_others_there_unless_they_gain_more_than_the_copies) {
  EXPECT_EQ(home_of({8e-3, 1e-3}, {1e-3, INFINITY}).value().key, 0);
  EXPECT_EQ(home_of({80e-3, 1e-3}, {1e-3, INFINITY}).value().key, 1);
}

TEST(home, buffers_are_not_spread_for_kernels_that_cannot_be_shared) {
  const recent_past past{.launches = {{1, {1, 1e-3}, {{0, 1e3, true, true}, {1, 1e9, true, false}}},
                                      {2, {1, 1e-3}, {{0, 1e3, true, true}}}},
                         .order = {0, 1},
                         .buffers = {{.missing = {0, 1}}, {.missing = {0, 1}}}};
  const home found = find_home(past, 2, host_and_gpu).base.value();
  EXPECT_FALSE(found.is_spread);
  EXPECT_EQ(found.key, 1);
}

TEST(home, they_are_spread_only_if_the_devices_are_faster_together) {
  for (const double together : {6e-3, 10e-3}) {
    const past_launch first{1, {10e-3, 10e-3}, {{0, 1e6, true, true}}, together};
    past_launch second = first;
    second.kernel = 2;
    const recent_past past{{first, second}, {0, 1}, {{.missing = {0.5, 0.5}}}};
    EXPECT_EQ(find_home(past, 2, host_and_gpu).base.value().is_spread, together < 10e-3);
  }
}

TEST(home, kernels_that_share_no_buffer_have_none) { EXPECT_FALSE(home_of({8e-3, 1e-3}, {1e-3, 2e-3}, 1)); }

TEST(home, leaving_it_costs_the_copies_of_a_buffer_that_is_updated_at_scattered_places) {
  const data_use everywhere{.per_chunk = 2e8,
                            .held = {std::nullopt, std::vector<portion>{{0, 1}}},
                            .on_host = {},
                            .fetch_byte_seconds = 1e-10,
                            .per_chunk_read = 1e8,
                            .is_shared = true};
  const workload work{.total = 10, .items = {0, 10}, .data = {everywhere}, .base = home{1, false, 1e-10}};
  const cost on_host = cost_of(work, host_and_gpu[0], work.items, horizon::long_run);
  EXPECT_NEAR(on_host.seconds(), 10e-3, 1e-6);
  EXPECT_NEAR(on_host.deferred, 10e-3, 1e-6);
  EXPECT_EQ(cost_of(work, host_and_gpu[1], work.items, horizon::long_run).seconds(), 0);
}

TEST(preparation_budget, wherever_a_program_ends_starting_has_cost_it_at_most_a_twentieth) {
  for (const double slowdown : {0.0, 0.1, 1.0}) {
    preparation_budget budget(slowdown);
    double lost = 0;
    double now = 0;
    for (const double seconds : {0.1, 0.5, 0.2}) {
      while (!budget.allows({seconds}, {now, now})) now += 0.01;
      // It may end at once, and wait for the whole step.
      EXPECT_LE(lost + seconds, 0.05 * now + 1e-9);
      budget.spend({seconds});
      lost += slowdown * seconds;
    }
    EXPECT_LT(now, 20 * 0.8 + 0.02);
  }
}

TEST(preparation_budget, only_promising_builds_may_take_a_core_for_longer) {
  const auto builds_in_ten_seconds = [](bool is_promising) {
    preparation_budget budget(0.5);
    int builds = 0;
    for (; budget.allows({0.25, is_promising}, {10, 10}); ++builds) budget.spend({0.25, is_promising});
    return builds;
  };
  EXPECT_EQ(builds_in_ten_seconds(false), 3);
  EXPECT_EQ(builds_in_ten_seconds(true), 40);
}

TEST(preparation_budget, a_program_that_is_known_to_be_long_starts_at_once) {
  EXPECT_TRUE(preparation_budget(0.1).allows({0.3}, {.foreseen = 5}));
  EXPECT_FALSE(preparation_budget(0.1).allows({0.3}, {.foreseen = 0.4}));
}

TEST(preparation_budget, one_that_spends_little_time_in_launches_never_does) {
  EXPECT_FALSE(preparation_budget(0).allows({0.3}, {.so_far = 1000, .in_launches = 0.2}));
}

}  // namespace
}  // namespace yoke::scheduler
