// Devices with little memory, or a slow link.

#include <ctime>

#include "recovery/with_layer.hpp"

namespace yoke::testing {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;
const options device{.devices = "opencl:0"};

/// GPUs with 4 MiB, of which one block may have one.
bool on_small_gpus() {
  if (!behind_layer()) return false;
  layer().poses_as_gpu = true;
  layer().memory_bytes = 4 * mebibyte;
  layer().largest_allocation = mebibyte;
  return true;
}

report add_one(buffer<int>& values) {
  return parallel_for(values.size(), [&](auto i) { values[i] += 1; }, device);
}

TEST(streaming, views_and_buffers_larger_than_the_device_pass_through_it) {
  if (!on_small_gpus()) return;
  constexpr std::int64_t items = 3 * mebibyte;
  const auto in = counting<int>(items + 2);
  buffer<int> sums(items);
  for (const schedule sharing : {schedule::adaptive, schedule::even, schedule::farm}) {
    const report done = parallel_for(items, [&](auto i) { sums[i] += view{in}[i] + view{in}[i + 2]; },
                                     {.devices = "opencl", .schedule = sharing});
    EXPECT_THAT(shares_of(done), ::testing::MatchesRegex("opencl:0=[0-9]+ opencl:1=[0-9]+")) << to_string(done);
  }
  EXPECT_TRUE(sums.to_vector() == tabulate<int>(items, [](auto k) { return 3 * (2 * k + 2); }));
  EXPECT_EQ(layer().allocations_refused, 0);
  EXPECT_GT(layer().most_bytes_allocated, mebibyte);
}

TEST(streaming, a_transposed_write_goes_in_chunks_that_fit_wherever_its_rows_end) {
  if (!on_small_gpus()) return;
  constexpr std::int64_t side = 600;
  const auto in = counting<int>(side * side);
  std::vector<int> out(in.size());
  const report done = parallel_for(
      range2{side, side}, [&](auto row, auto col) { view{out}[col * side + row] = view{in}[row * side + col]; },
      device);
  EXPECT_EQ(shares_of(done), "opencl:0=360000") << to_string(done);
  EXPECT_LT(done.shares.at(0).chunks, 10 * side);
  EXPECT_TRUE(out == tabulate<int>(side * side, [](auto k) { return k % side * side + k / side; }));
  EXPECT_EQ(layer().allocations_refused, 0);
}

TEST(streaming, a_table_that_every_item_reads_goes_up_once) {
  if (!on_small_gpus()) return;
  constexpr std::int64_t items = 2 * mebibyte;
  const auto table = counting<int>(1 << 17, 5);
  std::vector<int> keys = tabulate<int>(items, [](auto k) { return k * 77 % (1 << 17); });
  const report done =
      parallel_for(items, [&](auto i) { view{keys}[i] = view{table}[view{keys}[i] & 0x1ffff]; }, device);
  EXPECT_GT(done.shares.at(0).chunks, 8);
  EXPECT_EQ(done.shares.at(0).bytes_to_device, 4 * items + 4 * std::ssize(table));
  EXPECT_TRUE(keys == tabulate<int>(items, [](auto k) { return k * 77 % (1 << 17) + 5; }));
}

TEST(streaming, the_buffer_that_was_used_longest_ago_is_evicted_and_keeps_its_values) {
  if (!on_small_gpus()) return;
  std::vector<buffer<int>> all;
  all.reserve(8);
  for (int k = 0; k < 8; ++k) add_one(all.emplace_back(mebibyte / 8));
  EXPECT_EQ(add_one(all.back()).shares.at(0).bytes_to_device, 0);
  EXPECT_EQ(add_one(all.front()).shares.at(0).bytes_to_device, mebibyte / 2);
  for (std::size_t k = 0; k < all.size(); ++k)
    EXPECT_EQ(std::ranges::count(all[k].to_vector(), k % 7 == 0 ? 2 : 1), mebibyte / 8);
  EXPECT_EQ(layer().allocations_refused, 0);
}

TEST(streaming, a_device_that_cannot_hold_what_one_item_needs_is_left_out) {
  if (!on_small_gpus()) return;
  const auto table = counting<int>(mebibyte);
  std::vector<int> keys(10, 12345);
  const report done = parallel_for(10, [&](auto i) { view{keys}[i] += view{table}[view{keys}[i]]; }, device);
  EXPECT_THAT(reason_for(done, "opencl:0"), HasSubstr("allocates at most 1048576"));
  EXPECT_EQ(shares_of(done), "host=10");
  EXPECT_THAT(keys, Each(24690));
}

TEST(streaming, so_a_device_that_shares_memory_keeps_to_its_largest_allocation) {
  if (!behind_layer("YOKE_FORCE_COPIES=0")) return;
  layer().memory_bytes = 64 * mebibyte;
  layer().largest_allocation = mebibyte;
  buffer<int> values(2 * mebibyte);
  EXPECT_EQ(shares_of(add_one(values)), "opencl:0=2097152");
  EXPECT_EQ(std::ranges::count(values.read_span(), 1), 2 * mebibyte);
}

TEST(slow_link, a_thread_that_waits_for_it_sleeps) {
  if (!behind_layer()) return;
  std::vector<int> values(1000);
  const auto launch = [&] { parallel_for(1000, [&](auto i) { view{values}[i] += 1; }, device); };
  for (int warm = 0; warm < 3; ++warm) launch();
  layer().link_bytes_per_second = 8000;
  const auto thread_seconds = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  };
  // The copies take half a second each way, and a busy machine does not add to a sleeper's own time.
  const double before = thread_seconds();
  launch();
  EXPECT_LT(thread_seconds() - before, 0.1);
  EXPECT_THAT(values, Each(4));
}

TEST(slow_link, auto_leaves_out_a_device_whose_copies_cost_more_than_they_save) {
  if (!behind_layer("YOKE_BUILD_AFTER=0 POCL_DEVICES=pthread")) return;
  layer().poses_as_gpu = true;
  layer().link_bytes_per_second = 20e6;
  std::vector<int> values(20000);
  int launches = 0;
  const auto launch = [&] {
    ++launches;
    return parallel_for(values.size(), [&](auto i) { view{values}[i] += 1; });
  };
  while (!reason_for(launch(), "opencl").empty()) nap();
  int shared = 0;
  for (int k = 0; k < 200; ++k) shared += reason_for(launch(), "opencl:0").starts_with("it would not shorten") ? 0 : 1;
  EXPECT_LE(shared, 4);
  EXPECT_THAT(values, Each(launches));
}

TEST(sorting, needs_room_for_only_one_spare_copy_on_a_device) {
  if (!behind_layer("YOKE_FORCE_COPIES=1")) return;
  constexpr std::int64_t count = 1'000'000;
  layer().memory_bytes = layer().largest_allocation = 23 * count;
  std::vector<int> keys = tabulate<int>(count, [](auto k) { return k * 7919 % count; });
  std::vector<int> values = keys;
  report done;
  sort_by_key(keys, values, {.devices = "opencl:0", .report_to = &done});
  EXPECT_EQ(values, counting<int>(count));
  EXPECT_EQ(shares_of(done), "opencl:0=1000000");
  EXPECT_EQ(layer().allocations_refused, 0);
}

}  // namespace
}  // namespace yoke::testing
