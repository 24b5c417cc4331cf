// Who gets which items, and which bytes move, with the host and two OpenCL devices.

#include <random>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

using bytes_moved = std::pair<std::int64_t, std::int64_t>;

const options all{.devices = "all", .schedule = schedule::even};

report fill(int count, const options& settings) {
  buffer<int> out(count);
  report done = parallel_for(count, [&](auto i) { out[i] = i; }, settings);
  EXPECT_EQ(out.to_vector(), counting<int>(out.size()));
  return done;
}

/// To and from opencl:0, which has the middle third.
bytes_moved middle_traffic(const report& done) {
  EXPECT_EQ(done.shares.size(), 3) << to_string(done);
  return {done.shares.at(1).bytes_to_device, done.shares.at(1).bytes_from_device};
}

TEST(even_schedule, shares_are_contiguous_in_device_order_and_the_first_get_one_more) {
  const report done = fill(11, all);
  EXPECT_EQ(shares_of(done), "host=4 opencl:0=4 opencl:1=3");
  EXPECT_EQ(done.shares[1].first, 4);
  EXPECT_EQ(done.shares[2].first, 8);
}

TEST(even_schedule, no_device_counts_twice) {
  EXPECT_EQ(shares_of(fill(9, {.devices = "opencl:1, host,opencl:1,host", .schedule = schedule::even})),
            "host=5 opencl:1=4");
}

TEST(even_schedule, with_fewer_items_than_devices_the_report_says_who_got_none) {
  const report done = fill(2, all);
  EXPECT_EQ(shares_of(done), "host=1 opencl:0=1");
  EXPECT_THAT(reason_for(done, "opencl:1"), HasSubstr("none of the 2 items"));
}

TEST(even_schedule, two_and_three_dimensions_are_shared_in_whole_rows) {
  EXPECT_EQ(shares_of(parallel_for(range2{4, 10}, [](auto, auto) {}, all)), "host=20 opencl:0=10 opencl:1=10");
  EXPECT_EQ(shares_of(parallel_for(range3{2, 4, 10}, [](auto, auto, auto) {}, all)), "host=30 opencl:0=30 opencl:1=20");
}

TEST(predicted_schedule, shares_follow_the_clock_model) {
  if (!has_rusticl()) GTEST_SKIP() << "Rusticl is not installed";
  // Rusticl reports a clock of its own, so the proportions are not even.
  if (!in_new_process("RUSTICL_ENABLE=llvmpipe OCL_ICD_VENDORS=rusticl.icd")) return;
  const scoped_variable setting("YOKE_SCHEDULE", "predicted");
  const report done = fill(10000, {.devices = "host,opencl:0"});
  const platform machine = discover_platform();
  const double part =
      predict_performance(machine.devices.at(1), done.kernel) / predict_performance(machine, done.kernel);
  EXPECT_EQ(done.shares.back().device, "opencl:0");
  EXPECT_NEAR(static_cast<double>(done.shares.back().items), 10000 * part, 1);
  EXPECT_EQ(shares_of(fill(10000, {.devices = "host,opencl:0", .schedule = schedule::even})),
            "host=5000 opencl:0=5000");
}

TEST(changing_schedules, every_named_device_gets_items) {
  for (const schedule sharing : {schedule::adaptive, schedule::farm}) {
    for (const int count : {3, 4, 1000, 300000})
      EXPECT_EQ(fill(count, {.devices = "all", .schedule = sharing}).shares.size(), 3) << count;
  }
}

TEST(regions, each_array_moves_only_in_its_own_direction) {
  const std::vector<float> in(3000);
  std::vector<float> both(3000);
  std::vector<double> out(3000);
  const auto kernel = [&](auto i) { view{out}[i] = view{both}[i] += view{in}[i]; };
  EXPECT_EQ(middle_traffic(parallel_for(3000, kernel, all)), bytes_moved(4000 + 4000, 4000 + 8000));
}

TEST(regions, a_stencil_moves_its_rows_and_their_halo) {
  constexpr std::int64_t width = 100;
  const auto in = counting<int>(32 * width);
  std::vector<int> out(30 * width);
  const auto kernel = [&](auto row, auto col) {
    view{out}[row * width + col] = view{in}[row * width + col] + view{in}[(row + 2) * width + col];
  };
  EXPECT_EQ(middle_traffic(parallel_for(range2{30, width}, kernel, all)), bytes_moved(12 * width * 4, 10 * width * 4));
  EXPECT_EQ(out, tabulate<int>(30 * width, [](auto k) { return 2 * k + 2 * width; }));
}

TEST(regions, a_transposed_write_splits) {
  constexpr std::int64_t rows = 300;
  constexpr std::int64_t cols = 70;
  const auto in = counting<int>(rows * cols);
  std::vector<int> out(in.size());
  const auto kernel = [&](auto row, auto col) { view{out}[col * rows + row] = view{in}[row * cols + col]; };
  EXPECT_EQ(middle_traffic(parallel_for(range2{rows, cols}, kernel, all)), bytes_moved(100 * cols * 4, 100 * cols * 4));
  EXPECT_EQ(out, tabulate<int>(rows * cols, [](auto k) { return k % rows * cols + k / rows; }));
}

TEST(regions, so_does_a_blocked_matrix_product) {
  constexpr std::int64_t n = 48;
  constexpr std::int64_t block = 4;
  const auto a = counting<int>(n * n);
  const auto twice_identity = tabulate<int>(n * n, [](auto k) { return k / n == k % n ? 2 : 0; });
  std::vector<int> c(a.size());
  const auto kernel = [&](auto block_row, auto block_col) {
    for_(block_row * block, (block_row + 1) * block, [&](auto row) {
      for_(block_col * block, (block_col + 1) * block, [&](auto col) {
        i32 sum;
        for_(0, n, [&](auto k) { sum += view{a}[row * n + k] * view{twice_identity}[k * n + col]; });
        view{c}[row * n + col] = sum;
      });
    });
  };
  const auto [in, out] = middle_traffic(parallel_for(range2{n / block, n / block}, kernel, all));
  EXPECT_LE(in, (16 * n + n * n + 16 * n) * 4);
  EXPECT_EQ(out, 16 * n * 4);
  EXPECT_EQ(c, tabulate<int>(n * n, [](auto k) { return 2 * k; }));
}

TEST(regions, so_do_indices_that_are_taken_apart_or_joined_as_bits) {
  constexpr std::int64_t side = 32;
  const auto transposed = tabulate<std::int64_t>(side * side, [](auto k) { return k % side * side + k / side; });
  const auto expect_split = [&](const auto& place) {
    buffer<std::int64_t> out(side * side);
    EXPECT_EQ(shares_of(parallel_for(
                  side * side, [&](auto t) { out[place(t)] = t; }, all)),
              "host=342 opencl:0=341 opencl:1=341");
    EXPECT_EQ(out.to_vector(), transposed);
  };
  expect_split([&](const i64& t) { return t % side * side + t / side; });
  expect_split([](const i64& t) { return (t & 31) << 5 | t >> 5; });

  buffer<int> tiles(side * side);
  const auto fill_tile = [&](auto t) {
    for_(0, 8, [&](auto row) { for_(0, 8, [&](auto col) { tiles[(t / 4 * 8 + row) * side + t % 4 * 8 + col] = t; }); });
  };
  EXPECT_EQ(shares_of(parallel_for(16, fill_tile, all)), "host=6 opencl:0=5 opencl:1=5");
  EXPECT_EQ(tiles.to_vector(), tabulate<int>(side * side, [](auto k) { return k / side / 8 * 4 + k % side / 8; }));
}

TEST(regions, such_indices_read_the_right_elements_whatever_their_constants) {
  std::mt19937 random(1);
  const auto from = [&](int low, int high) { return std::int64_t{std::uniform_int_distribution(low, high)(random)}; };
  for (std::int64_t round = 0; round < 300; ++round) {
    // New values each time, so that a device's old copy cannot stand in for a missing one.
    const auto in = counting<std::int64_t>(1 << 16, round << 16);
    const std::array n{from(1, 40), from(-50, 50), from(-50, 50), from(0, 5), from(0, 40)};
    const auto place = [&](const auto& t) { return 30000 + t / n[0] * n[1] + t % n[0] * n[2]; };
    const auto joined = [&](const auto& t) { return 30000 + ((t >> n[3] << 4 | (t & n[4])) ^ n[3]); };
    const std::int64_t first = from(-60, 100);
    std::vector<std::int64_t> out(static_cast<std::size_t>(from(3, 200)));
    const auto kernel = [&](auto t) { view{out}[t - first] = view{in}[place(t)] + view{in}[joined(t)]; };
    parallel_for(range{first, first + std::ssize(out)}, kernel, all);
    ASSERT_EQ(out, tabulate<std::int64_t>(std::ssize(out),
                                          [&](auto k) { return 2 * in[0] + place(first + k) + joined(first + k); }));
  }
}

TEST(regions, they_follow_the_current_constants_and_guards) {
  const auto in = counting<int>(5000);
  std::vector<int> out(3000);
  for (const std::int64_t end : {1500, 1200, 1001}) {
    const auto kernel = [&](auto i) { view{out}[i] = select(i < end, view{in}[i + end], -1); };
    EXPECT_EQ(middle_traffic(parallel_for(3000, kernel, all)), bytes_moved((end - 1000) * 4, 4000));
    EXPECT_EQ(out, tabulate<int>(3000, [&](auto k) { return k < end ? k + end : -1; }));
  }
}

TEST(regions, a_data_dependent_read_replicates_its_array) {
  const std::vector<int> where(30, 7);
  const auto values = counting<int>(1000);
  std::vector<int> out(30);
  const auto kernel = [&](auto i) { view{out}[i] = view{values}[view{where}[i]]; };
  options unguarded = all;
  unguarded.check_bounds = false;
  EXPECT_EQ(middle_traffic(parallel_for(30, kernel, unguarded)), bytes_moved(40 + 4000, 40));
  // A guard adds the old results, and a report of 7 words each way.
  EXPECT_EQ(middle_traffic(parallel_for(30, kernel, all)), bytes_moved(40 + 4000 + 40 + 28, 40 + 28));
  EXPECT_THAT(out, Each(7));
}

TEST(regions, a_write_that_may_collide_runs_on_one_device_unless_vouched_for) {
  const auto where = tabulate<int>(30, [](auto k) { return k * 7 % 30; });
  std::vector<int> out(30);
  const auto scatter = [&](view<int> to) { return parallel_for(30, [&](auto i) { to[view{where}[i]] += i; }, all); };
  const std::string line = at_line(__LINE__ - 1);
  const report alone = scatter(out);
  EXPECT_EQ(shares_of(alone), "host=30");
  EXPECT_THAT(reason_for(alone, "opencl:1"), AllOf(HasSubstr(line), HasSubstr("yoke::disjoint")));
  EXPECT_EQ(shares_of(scatter(disjoint(view{out}))), "host=10 opencl:0=10 opencl:1=10");
  EXPECT_EQ(out, tabulate<int>(30, [](auto k) { return 2 * (k * 13 % 30); }));
}

TEST(regions, of_two_writes_to_one_memory_only_the_scattered_one_needs_vouching_for) {
  const auto where = tabulate<int>(30, [](auto k) { return k * 7 % 30; });
  std::vector<std::pair<int, int>> pairs(30);
  const view first = view{pairs}.field(&std::pair<int, int>::first);
  const view second = view{pairs}.field(&std::pair<int, int>::second);
  const auto launch = [&](view<int> scattered) {
    const auto kernel = [&](auto i) {
      first[i] += 1;
      scattered[view{where}[i]] += i;
    };
    return parallel_for(30, kernel, all);
  };
  const std::string line = at_line(__LINE__ - 4);
  EXPECT_THAT(reason_for(launch(second), "opencl:0"), HasSubstr(line));
  EXPECT_EQ(launch(disjoint(second)).shares.size(), 3);
  for (int k = 0; k < 30; ++k) EXPECT_EQ(pairs[static_cast<std::size_t>(k)], std::pair(2, 2 * (k * 13 % 30)));
}

TEST(characteristics, they_come_from_the_kernel) {
  std::vector<float> xs(4);
  const view x{xs};
  const characteristics integers = fill(4, {}).kernel;
  const characteristics doubles = parallel_for(4, [&](auto i) { x[i] = x[i] * 0.1; }).kernel;
  const characteristics looping = parallel_for(4, [&](auto i) { for_(0, 100, [&](auto) { x[i] *= 0.5F; }); }).kernel;
  EXPECT_FALSE(integers.uses_floating_point);
  EXPECT_EQ(integers.bytes_per_item, 4);
  EXPECT_TRUE(doubles.uses_double);
  EXPECT_EQ(doubles.bytes_per_item, 8);
  EXPECT_FALSE(looping.uses_double);
  EXPECT_GE(looping.operations_per_item, 100);
}

}  // namespace
}  // namespace yoke::testing
