#include <random>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(scans);

TEST_P(scans, agree_with_the_standard_library_around_the_edges_of_runs_and_tiles) {
  std::mt19937 random(3);
  for (const int n : {0, 1, 17, 2048, 4100}) {
    SCOPED_TRACE(n);
    const auto values = tabulate<std::int64_t>(n, [&](auto) { return static_cast<int>(random()); });
    std::vector<std::int64_t> expected(values.size());
    std::vector<std::int64_t> found(values.size());
    std::inclusive_scan(values.begin(), values.end(), expected.begin());
    yoke::inclusive_scan(values, found, sum);
    EXPECT_EQ(found, expected);

    std::exclusive_scan(values.begin(), values.end(), expected.begin(), std::numeric_limits<std::int64_t>::max(),
                        std::ranges::min);
    buffer in_place(values);
    yoke::exclusive_scan(in_place, in_place, min);
    EXPECT_EQ(in_place.to_vector(), expected);
  }
}

TEST_P(scans, sums_keep_a_nan_and_maxima_skip_it) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const std::vector<float> values{-0.0F, 0.0F, 2, nan, 1};
  std::vector<float> found(5);
  const auto expect = [&](const std::vector<float>& expected) {
    EXPECT_TRUE(std::ranges::equal(found, expected, same_bits<float>)) << ::testing::PrintToString(found);
  };
  yoke::inclusive_scan(values, found, sum);
  expect({0, 0, 2, nan, nan});
  yoke::inclusive_scan(values, found, max);
  expect({-0.0F, -0.0F, 2, 2, 2});
}

TEST_P(scans, floating_point_has_the_bits_of_the_host) {
  std::mt19937 random(4);
  const auto values = tabulate<float>(5000, [&](auto) { return std::normal_distribution<float>()(random); });
  std::vector<float> on_host(values.size());
  std::vector<float> shifted(values.size());
  yoke::inclusive_scan(values, on_host, sum, {.devices = "host"});
  yoke::exclusive_scan(values, shifted, sum);
  EXPECT_TRUE(std::equal(shifted.begin() + 1, shifted.end(), on_host.begin()));
}

TEST_P(scans, copy_if_keeps_the_order_and_leaves_the_rest) {
  std::mt19937 random(5);
  for (const int n : {0, 1, 2048, 4500}) {
    const auto values = tabulate<std::int16_t>(n, [&](auto) { return random() % 100; });
    for (const int limit : {0, 40, 100}) {
      std::vector<std::int16_t> expected(values.size(), -1);
      std::vector<std::int16_t> found = expected;
      const auto keep = [&](auto value) { return value < limit; };
      const auto end = std::copy_if(values.begin(), values.end(), expected.begin(), keep);
      EXPECT_EQ(yoke::copy_if(values, found, keep), end - expected.begin());
      EXPECT_EQ(found, expected);
    }
  }
}

TEST(scan, threads_and_devices_share_a_long_one_and_give_the_same_bits) {
  const scoped_variable copies("YOKE_FORCE_COPIES", "1");
  std::mt19937 random(6);
  const auto values = tabulate<float>(1'000'003, [&](auto) { return std::uniform_real_distribution<float>()(random); });
  std::vector<float> on_host = values;
  yoke::inclusive_scan(on_host, on_host, sum);
  EXPECT_TRUE(std::ranges::is_sorted(on_host));
  EXPECT_NEAR(on_host.back() / std::accumulate(values.begin(), values.end(), 0.0), 1, 2e-6);
  for (const schedule sharing : {schedule::even, schedule::adaptive}) {
    std::vector<float> shared = values;
    report done;
    yoke::inclusive_scan(shared, shared, sum,
                         {.devices = "host," + test_device(), .schedule = sharing, .report_to = &done});
    EXPECT_EQ(shared, on_host);
    EXPECT_EQ(done.shares.size(), 2);
  }
}

TEST(scan, auto_runs_it_where_the_data_is) {
  const scoped_variable copies("YOKE_FORCE_COPIES", "1");
  buffer<int> values(10'000);
  parallel_for(values.size(), [&](auto i) { values[i] = 1; }, {.devices = test_device()});
  report done;
  yoke::exclusive_scan(values, values, sum, {.report_to = &done});
  EXPECT_EQ(shares_of(done), test_device() + "=10000");
  EXPECT_LT(done.shares.at(0).bytes_to_device, 100);
  EXPECT_EQ(values.to_vector(), counting<int>(10'000));
  yoke::exclusive_scan(values, values, max, {.report_to = &done});
  EXPECT_EQ(shares_of(done), "host=10000");
}

TEST(scan, arrays_that_do_not_suit_are_refused_untouched) {
  std::vector<int> values(10, 1);
  std::vector<int> few(3);
  const view all{values};
  EXPECT_THAT(message_of<usage_error>([&] { yoke::inclusive_scan(values, few, sum); }),
              HasSubstr("10 elements to read and 3 to write"));
  EXPECT_THAT(message_of<usage_error>([&] { yoke::inclusive_scan(all.subview(0, 5), all.subview(1, 5), sum); }),
              HasSubstr("overlap"));
  EXPECT_THAT(message_of<bounds_error>([&] { yoke::copy_if(values, few, [](auto x) { return x > 0; }); }),
              HasSubstr("keeps 10 elements, and has room for 3"));
  EXPECT_THAT(values, Each(1));
  EXPECT_THAT(few, Each(0));
}

}  // namespace
}  // namespace yoke::testing
