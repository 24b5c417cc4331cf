#include <random>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(sorts);

/// Any bits, which for floating point have NaNs of both signs, with many repeats and both zeros.
template <class Key>
std::vector<Key> random_keys(std::int64_t count, int spare_bits = 0) {
  std::mt19937_64 random(static_cast<std::uint64_t>(count));
  std::vector<Key> keys = tabulate<Key>(count, [&](auto) { return detail::from_bits<Key>(random() >> spare_bits); });
  for (std::size_t k = 0; k < keys.size(); k += 3)
    keys[k] = k % 2 == 0 ? keys[random() % keys.size()] : static_cast<Key>(k % 4 == 1 ? 0.0 : -0.0);
  return keys;
}

/// The keys' positions after a stable sort of each segment, with NaNs last.
template <class Key>
std::vector<std::int64_t> stable_order(const std::vector<Key>& keys, const std::vector<std::int64_t>& offsets) {
  std::vector<std::int64_t> order = counting<std::int64_t>(keys.size());
  const auto is_before = [&](std::int64_t a, std::int64_t b) {
    const Key x = keys[static_cast<std::size_t>(a)];
    const Key y = keys[static_cast<std::size_t>(b)];
    return std::tuple(std::isnan(x), std::isnan(x) ? Key{} : x, a) <
           std::tuple(std::isnan(y), std::isnan(y) ? Key{} : y, b);
  };
  for (std::size_t k = 1; k < offsets.size(); ++k)
    std::sort(order.begin() + offsets[k - 1], order.begin() + offsets[k], is_before);
  return order;
}

struct odd_value {
  explicit odd_value(std::int64_t number) : digits{static_cast<std::int16_t>(number), 7, 9} {}
  bool operator==(const odd_value&) const = default;
  std::array<std::int16_t, 3> digits;
};

/// With no offsets, sorts them whole.
template <class Value, class Key>
void expect_sorted(const std::vector<Key>& given, const std::vector<std::int64_t>& offsets = {},
                   const options& settings = {}) {
  const std::int64_t n = std::ssize(given);
  std::vector<Key> keys = given;
  std::vector<Value> values = tabulate<Value>(n, std::identity());
  offsets.empty() ? sort_by_key(keys, values, settings) : sort_by_key(keys, values, segments(offsets), settings);
  const std::vector<std::int64_t> order = stable_order(given, offsets.empty() ? std::vector{0L, n} : offsets);
  for (std::size_t k = 0; k < order.size(); ++k) {
    ASSERT_TRUE(values[k] == static_cast<Value>(order[k])) << k << " of " << n;
    ASSERT_EQ(detail::to_bits(keys[k]), detail::to_bits(given[static_cast<std::size_t>(order[k])])) << k;
  }
}

TEST_P(sorts, are_stable_for_each_kind_of_key_and_value) {
  for (const int n : {0, 1, 2, 4200}) expect_sorted<int>(random_keys<float>(n));
  expect_sorted<odd_value>(random_keys<std::int8_t>(700));
  expect_sorted<std::int64_t>(random_keys<double>(700));
  expect_sorted<std::uint8_t>(random_keys<std::int64_t>(200));
}

TEST_P(sorts, sort_each_segment_and_leave_what_is_outside) {
  const std::vector<float> keys = random_keys<float>(900);
  expect_sorted<int>(keys, {5, 5, 6, 8, 8, 41, 600, 890, 890});
  expect_sorted<int>(keys, {0, 200, 400, 600, 800});
}

TEST_P(sorts, smallest_gives_the_start_of_each_sorted_segment) {
  const std::vector<float> keys = random_keys<float>(900);
  for (const std::vector<std::int64_t>& offsets : {std::vector{5L, 5L, 6L, 11L, 890L}, std::vector{0L, 300L, 600L}}) {
    const std::vector<std::int64_t> order = stable_order(keys, offsets);
    for (const std::int64_t k : {0, 1, 7}) {
      const std::int64_t count = k * (std::ssize(offsets) - 1);
      buffer<std::int64_t> positions(count);
      smallest(keys, segments(offsets), k, positions);
      EXPECT_EQ(positions.to_vector(), tabulate<std::int64_t>(count, [&](auto at) {
                  const std::int64_t* ends = offsets.data() + at / k;
                  const std::int64_t place = ends[0] + at % k;
                  return place < ends[1] ? order[static_cast<std::size_t>(place)] - ends[0] : -1;
                }));
    }
  }
}

TEST(sort, the_host_sorts_any_size_and_spread) {
  for (const int n : {24, 25, 300, 20'000, 300'000}) {
    for (const int spare_bits : {0, 37, 50, 60, 63}) expect_sorted<int>(random_keys<std::uint64_t>(n, spare_bits));
    expect_sorted<std::int64_t>(random_keys<std::int32_t>(n));
    expect_sorted<odd_value>(random_keys<float>(n));
    expect_sorted<int>(random_keys<std::int16_t>(n));
    expect_sorted<int>(std::vector<double>(static_cast<std::size_t>(n), 1));
    expect_sorted<int>(tabulate<double>(n, [](auto k) { return std::ldexp(1, static_cast<int>(-k % 900)); }));
  }
}

TEST(sort, devices_with_their_own_memory_sort_long_arrays_and_long_segments) {
  const scoped_variable copies("YOKE_FORCE_COPIES", "1");
  const std::vector<float> keys = random_keys<float>(100'000);
  expect_sorted<int>(keys, {}, {.devices = test_device()});
  expect_sorted<int>(keys, {0, 10, 50'000, 50'100, 100'000}, {.devices = test_device()});
  report done;
  expect_sorted<int>(keys, tabulate<std::int64_t>(101, [](auto k) { return 1000 * k; }),
                     {.devices = "host," + test_device(), .schedule = schedule::even, .report_to = &done});
  EXPECT_EQ(shares_of(done), "host=50000 " + test_device() + "=50000");
}

TEST(sort, the_host_stands_in_for_a_device_that_cannot_build) {
  if (!in_new_process("POCL_EXTRA_BUILD_FLAGS=-Dconst=broken")) return;
  expect_sorted<odd_value>(random_keys<float>(10'000), {}, {.devices = test_device()});
}

TEST(sort, arguments_that_do_not_suit_are_refused) {
  std::vector<int> keys{3, 2, 1};
  std::vector<int> values(3);
  std::vector<std::int64_t> positions(3);
  const auto refusal = [&](auto&&... rest) { return message_of<usage_error>([&] { sort_by_key(keys, rest...); }); };
  EXPECT_THAT(refusal(view{values}.subview(0, 2)), HasSubstr("3 keys and 2 values"));
  EXPECT_THAT(refusal(keys), HasSubstr("overlap"));
  EXPECT_THAT(refusal(values, segments(std::vector{0, 2, 1})), HasSubstr("1 as offset 2"));
  EXPECT_THAT(refusal(values, segments::rows(2, 2)), HasSubstr("4 as offset 2"));
  EXPECT_THAT(message_of<usage_error>([&] { smallest(keys, segments::rows(1, 3), 2, positions); }),
              HasSubstr("3 positions to write, for 2 of each of 1 segments"));
  EXPECT_THAT(keys, ElementsAre(3, 2, 1));
}

}  // namespace
}  // namespace yoke::testing
