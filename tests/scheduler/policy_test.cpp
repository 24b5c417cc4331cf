#include "policy.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "analysis/interval_set.hpp"
#include "decision.hpp"

namespace yoke::testing {
namespace {

using namespace scheduler;

/// Drives a policy with timings and an order of events that make no sense, and returns the chunks.
std::vector<interval> drive(policy& chosen, const std::vector<device_model>& devices, std::mt19937_64& random) {
  std::vector<interval> chunks;
  std::vector<std::size_t> flying(devices.size());
  double now = 0;
  for (bool busy = true; busy;) {
    for (std::size_t k = 0; k < devices.size(); ++k) {
      for (std::optional<interval> chunk; flying[k] < devices[k].depth && (chunk = chosen.next(k, now)); ++flying[k]) {
        EXPECT_LE(chunk->size(), devices[k].most_items);
        chunks.push_back(*chunk);
      }
    }
    busy = false;
    for (std::size_t k = 0, from = random(); k < devices.size() && !busy; ++k) {
      const std::size_t device = (from % devices.size() + k) % devices.size();
      busy = flying[device] > 0;
      if (!busy) continue;
      --flying[device];
      chosen.finished(device, now += std::ldexp(1e-7, static_cast<int>(random() % 16)));
    }
  }
  return chunks;
}

TEST(policies, each_hands_out_every_item_once_whatever_the_timings) {
  std::mt19937_64 random(1);
  const auto up_to = [&](int bits) {
    return static_cast<std::int64_t>(1 + random() % (std::uint64_t{1} << random() % static_cast<unsigned>(bits)));
  };
  for (int round = 0; round < 3000; ++round) {
    const std::int64_t unit = round % 2 == 0 ? 1 : up_to(8);
    const std::int64_t items = up_to(20);
    const std::int64_t first = up_to(20) - 1;
    const workload work{first + items, {first, first + items}, unit, round % 5 < 2};
    std::vector<device_model> devices(1 + random() % 5);
    for (std::size_t k = 0; k < devices.size(); ++k) {
      devices[k] = {.key = k,
                    .item_seconds = 1e-10 * static_cast<double>(up_to(16)),
                    .measured = random() % 2 == 0,
                    .launch_seconds = 1e-6 * static_cast<double>(up_to(10)),
                    .step = up_to(10),
                    .fill = up_to(14),
                    .most_items = items / 100 + up_to(24),
                    .most_seconds = 0.1,
                    .depth = 1 + random() % 3};
    }
    const decision taken = use_all({}, work, devices);
    const auto chosen =
        std::array{adaptive, farm, fixed_shares}[static_cast<std::size_t>(round % 3)](work, devices, taken.shares);
    ir::interval_set seen;
    std::int64_t total = 0;
    for (const interval& chunk : drive(*chosen, devices, random)) {
      EXPECT_GT(chunk.size(), 0);
      seen.add({chunk.first, chunk.last});
      total += chunk.size();
    }
    ASSERT_EQ(total, items) << round;
    ASSERT_EQ(seen, ir::interval_set({first, first + items})) << round;
  }
}

TEST(policies, the_farms_packages_are_equal_and_go_to_whoever_asks) {
  const workload work{6400, {0, 6400}};
  const std::vector<device_model> devices(2, {.item_seconds = 1e-6, .launch_seconds = 1e-5});
  const auto queue = farm(work, devices, use_all({}, work, devices).shares);
  EXPECT_EQ(queue->next(0, 0), (interval{0, 100}));
  for (std::int64_t first = 100; first < 6400; first += 100) {
    EXPECT_EQ(queue->next(1, 0), (interval{first, first + 100}));
    queue->finished(1, 0);
  }
  EXPECT_FALSE(queue->has_more(0) || queue->has_more(1));
}

TEST(history, one_freak_does_not_move_a_rate_and_two_do) {
  history known;
  for (const double seconds : {2.0, 2.0, 900.0}) known.add_rate(1000, 1, false, seconds);
  EXPECT_EQ(known.item_seconds(1000, 1, false), 2);
  known.add_rate(1000, 1, false, 800);
  EXPECT_EQ(known.item_seconds(1000, 1, false), 800);
  EXPECT_EQ(known.item_seconds(1000, 0, false), std::nullopt);
}

TEST(history, it_comes_back_from_text_under_another_key_and_ignores_rubbish) {
  history known;
  known.add_rate(1000, 1, false, 3e-9);
  known.add_rate(1000, 1, true, 4e-9);
  known.add_rate(1 << 30, 1, false, 7e-9);
  history later;
  for (const char* text : {"", "rubbish", "10 1 -1", "999 1 1", "10 1 nan"}) later.load(2, text);
  EXPECT_EQ(later.item_seconds(1000, 2, false), std::nullopt);
  later.load(2, known.save(1));
  EXPECT_EQ(later.item_seconds(1000, 2, false), 3e-9);
  EXPECT_EQ(later.item_seconds(1000, 2, true), 4e-9);
  EXPECT_EQ(later.item_seconds(1 << 29, 2, false), 7e-9);
}

TEST(policies, a_rate_from_cheap_items_does_not_commit_a_device_to_much_of_an_irregular_range) {
  const workload work{.total = 6'400'000, .items = {0, 6'400'000}, .irregular = true};
  const std::vector<device_model> devices{
      {.key = 1, .item_seconds = 1e-8, .measured = true, .launch_seconds = 30e-6, .most_seconds = 0.1}};
  const auto chosen = fixed_shares(work, devices, std::vector{work.items});
  double now = 0;
  while (const std::optional<interval> chunk = chosen->next(0, now)) {
    EXPECT_LE(chunk->size(), 100'000);
    chosen->finished(0, now += 30e-6 + 1e-8 * static_cast<double>(chunk->size()));
  }
  EXPECT_GT(now, 0.064);
}

}  // namespace
}  // namespace yoke::testing
