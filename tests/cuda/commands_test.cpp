// What Yoke asks of NVIDIA's driver, as the stand-in counts it.

#include "cuda/on_stand_in.hpp"
#include "registry.hpp"

namespace yoke::testing {
namespace {

TEST(cuda_commands, warm_launches_allocate_nothing_and_copy_only_pinned_memory) {
  if (!on_stand_in()) return;
  buffer<int> values(1000);
  std::vector<int> copied(1000);
  const auto launch = [&] { parallel_for(1000, [&](auto i) { view{copied}[i] += values[i] += 1; }, on_card); };
  for (int k = 0; k < 40; ++k) launch();
  const stand_in::controls before = control();
  for (int k = 0; k < 60; ++k) launch();
  EXPECT_EQ(control().launches, before.launches + 60);
  EXPECT_EQ(control().allocations, before.allocations);
  EXPECT_EQ(control().events, before.events);
  EXPECT_EQ(control().bytes_pageable, 0);
  EXPECT_THAT(copied, Each(5050));
}

TEST(cuda_commands, the_threads_current_context_stays_the_programs) {
  if (!on_stand_in("cards=2")) return;
  buffer<int> values(1000);
  increment(values);
  EXPECT_EQ(stand_in::context_depth(), 0);
  const programs_context own(1);
  increment(values, {.devices = "cuda"});
  EXPECT_THAT(values.to_vector(), Each(2));
  EXPECT_EQ(stand_in::context_depth(), 1);
  EXPECT_EQ(control().contexts_made, 2);
}

TEST(cuda_commands, what_the_driver_built_serves_a_later_context) {
  const scratch_folder cache;
  if (!on_stand_in("cards=2", "YOKE_CACHE_DIR=" + quoted(cache.path))) return;
  buffer<int> values(1000);
  EXPECT_EQ(increment(values).cache_hits, 0);
  EXPECT_EQ(increment(values, {.devices = "cuda:1"}).cache_hits, 1);
  EXPECT_EQ(control().linked, 1);
  EXPECT_THAT(values.to_vector(), Each(2));
}

TEST(cuda_commands, a_kernel_that_divides_is_not_compiled_as_for_a_library) {
  if (!on_stand_in("", "YOKE_CACHE_MB=0")) return;
  std::vector<float> values(10, 4);
  EXPECT_EQ(shares_of(parallel_for(10, [&](auto i) { view{values}[i] = 3 / view{values}[i]; }, on_card)), "cuda:0=10");
  EXPECT_THAT(values, Each(0.75F));
  EXPECT_EQ(control().linked, 0);
}

void expect_a_block_to_move_alone() {
  constexpr int side = 300;
  std::vector<int> cells(std::size_t{side} * side * 8);
  const view3 all{cells, 8, side, side};
  buffer<int> warm(1);
  increment(warm);
  const std::uint64_t before = control().bytes_downloaded;
  parallel_for(
      range3{range{2, 5}, range{10, 14}, range{20, 120}}, [&](auto p, auto r, auto c) { all(p, r, c) += p + r + c; },
      on_card);
  EXPECT_EQ(control().bytes_downloaded - before, sizeof(int) * 3 * 4 * 100);
  EXPECT_TRUE(cells == tabulate<int>(std::ssize(cells), [](auto k) {
                const auto [p, r, c] = std::array{k / side / side, k / side % side, k % side};
                return p >= 2 && p < 5 && r >= 10 && r < 14 && c >= 20 && c < 120 ? p + r + c : 0;
              }));
}

TEST(cuda_commands, rows_and_planes_move_as_one_box) {
  if (!on_stand_in()) return;
  expect_a_block_to_move_alone();
  EXPECT_THAT(control().functions_seen, ::testing::Contains("cuMemcpy3DAsync_v2"));
}

TEST(cuda_commands, rows_that_lie_too_far_apart_for_that_move_one_by_one) {
  if (on_stand_in("pitch=1000")) expect_a_block_to_move_alone();
}

/// Returns the bytes that went to the host during its warm steps.
std::uint64_t smooth_on_two_cards() {
  constexpr std::int64_t n = 4096;
  std::vector<int> expected = tabulate<int>(n, [](auto k) { return k * k % 101; });
  buffer<int> now(expected);
  buffer<int> next(expected);
  std::uint64_t before = 0;
  for (int step = 0; step < 6; ++step) {
    parallel_for(range{1, n - 1}, [&](auto i) { next[i] = now[i - 1] + now[i + 1] - now[i]; },
                 {.devices = "cuda", .schedule = schedule::even});
    std::swap(now, next);
    const std::vector<int> old = expected;
    for (std::size_t k = 1; k + 1 < old.size(); ++k) expected[k] = old[k - 1] + old[k + 1] - old[k];
    if (step == 0) before = control().bytes_downloaded;
  }
  const std::uint64_t downloaded = control().bytes_downloaded - before;
  EXPECT_EQ(now.to_vector(), expected);
  return downloaded;
}

TEST(cuda_commands, halos_go_straight_from_card_to_card) {
  if (!on_stand_in("cards=2")) return;
  EXPECT_EQ(smooth_on_two_cards(), 0);
  EXPECT_EQ(control().bytes_between_cards, sizeof(int) * 2 * 5);
}

TEST(cuda_commands, they_go_through_the_host_between_cards_that_are_no_peers) {
  if (!on_stand_in("cards=2 peers=0")) return;
  EXPECT_EQ(smooth_on_two_cards(), sizeof(int) * 2 * 5);
  EXPECT_EQ(control().bytes_between_cards, 0);
}

TEST(cuda_commands, data_larger_than_the_card_or_than_what_others_leave_streams_through) {
  if (!on_stand_in("megabytes=2")) return;
  buffer<int> values(600'000);
  EXPECT_EQ(shares_of(increment(values)), "cuda:0=600000");
  control().taken_by_others = 3 << 19;
  buffer<int> others(300'000);
  const report done = increment(others);
  EXPECT_EQ(shares_of(done), "cuda:0=300000");
  EXPECT_THAT(done.failures, IsEmpty());
  EXPECT_EQ(std::ranges::count(values.to_vector(), 1) + std::ranges::count(others.to_vector(), 1), 900'000);
}

TEST(cuda_commands, indices_go_past_32_bits_and_rows_past_the_grids_height) {
  if (!on_stand_in()) return;
  constexpr std::int64_t far = (std::int64_t{5} << 32) - 100;
  std::vector<std::int64_t> seen(200);
  parallel_for(range{far, far + 200}, [&](auto i) { view{seen}[i - far] = i; }, on_card);
  EXPECT_EQ(seen, counting<std::int64_t>(200, far));
  buffer<int> rows(70'000);
  EXPECT_EQ(shares_of(parallel_for(
                teams{range2{70'000, 1}, 1}, [&](auto, auto row, auto) { rows[row] += 1; }, on_card)),
            "cuda:0=70000");
  EXPECT_EQ(std::ranges::count(rows.to_vector(), 1), 70'000);
}

TEST(cuda_commands, more_arrays_than_parameters_still_arrive) {
  if (!on_stand_in()) return;
  std::vector<std::vector<int>> inputs(600, std::vector<int>(4, 1));
  buffer<int> sums(4);
  for (int round = 1; round <= 2; ++round) {
    const auto add_all = [&](auto i) {
      for (std::vector<int>& each : inputs) sums[i] += view{each}[i];
    };
    EXPECT_EQ(shares_of(parallel_for(4, add_all, on_card)), "cuda:0=4");
    EXPECT_THAT(sums.to_vector(), Each(round == 1 ? 600 : 1206));
    inputs.back() = std::vector<int>(4, 7);
  }
}

TEST(cuda_commands, a_team_gets_more_shared_memory_than_usual_or_else_one_thread) {
  if (!on_stand_in()) return;
  const auto expect_reversed = []<std::int64_t Cells>() {
    buffer<int> values(counting<int>(64));
    const auto reverse = [&](auto team, auto) {
      team_array<int, Cells> tile;
      team.each([&](auto k) { tile[Cells - 1 - k] = values[k]; });
      team.each([&](auto k) { values[k] = tile[Cells - 64 + k]; });
    };
    EXPECT_EQ(shares_of(parallel_for(teams{1, 64}, reverse, on_card)), "cuda:0=1");
    EXPECT_EQ(values.to_vector(), tabulate<int>(64, [](auto k) { return 63 - k; }));
  };
  expect_reversed.operator()<30'000>();
  EXPECT_THAT(control().functions_seen, Not(::testing::Contains("cuFuncSetAttribute")));
  expect_reversed.operator()<20'000>();
  EXPECT_THAT(control().functions_seen, ::testing::Contains("cuFuncSetAttribute"));
}

TEST(cuda_commands, atomic_sums_keep_subnormal_floats) {
  if (!on_stand_in()) return;
  const std::vector<float> addends{0x1p-140F, 0, 0x1p-140F, -0x1p-141F};
  std::vector<float> total(1);
  parallel_for(4, [&](auto i) { atomic_add(view{total}[0], view{addends}[i]); }, on_card);
  EXPECT_EQ(total[0], 0x1.8p-140F);
}

TEST(cuda_commands, a_commands_times_lie_between_its_sending_and_the_end_of_the_wait) {
  if (!on_stand_in()) return;
  const std::shared_ptr<devices::connection> link = devices::discover().accelerators.front()->connect();
  const devices::pinned_block source = link->context->allocate_pinned(1 << 20);
  const devices::block target = link->context->allocate(1 << 20);
  const auto send = [&] {
    return link->context->upload(devices::stream::uploads, source.bytes.data(), target, 0, {1 << 20}, nullptr);
  };
  const devices::fence first = send();
  const devices::fence second = send();
  link->wait.require(second);
  const double waited = support::seconds_between(first.sent, support::clock::now());
  const devices::command_times one = link->context->times_of(first).value();
  const devices::command_times other = link->context->times_of(second).value();
  const double later = support::seconds_between(first.sent, second.sent);
  EXPECT_GT(one.ended, one.began);
  EXPECT_GT(later + other.began, one.began + (one.ended - one.began) / 2);
  EXPECT_LT(later + other.ended, waited);
}

}  // namespace
}  // namespace yoke::testing
