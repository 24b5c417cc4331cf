#include <random>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(reductions);

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr float endless = std::numeric_limits<float>::infinity();

TEST_P(reductions, agree_with_the_standard_library_around_each_edge_of_the_tree) {
  std::mt19937 random(1);
  const auto all = tabulate<int>(140'000, [&](auto) { return random() % 2001; });
  for (const std::size_t n : {1U, 63U, 64U, 65U, 4096U, 4097U, 4096U + 512, 131'072U, 131'073U, 140'000U}) {
    SCOPED_TRACE(n);
    const std::span values(all.data(), n);
    const auto element = [&](auto i) { return view{values}[i]; };
    EXPECT_EQ(parallel_reduce(n, sum, element), std::reduce(values.begin(), values.end()));
    EXPECT_EQ(parallel_reduce(n, min, element), std::ranges::min(values));
    const auto [value, index] = parallel_reduce(n, argmax, element);
    EXPECT_EQ(index, std::ranges::max_element(values) - values.begin());
    EXPECT_EQ(value, std::ranges::max(values));
  }
}

TEST_P(reductions, have_the_types_that_cpp_would_give) {
  const std::vector<std::uint8_t> bytes(1000, 200);
  const auto element = [&](auto i) { return view{bytes}[i]; };
  EXPECT_EQ(parallel_reduce(1000, sum, element), 200'000);
  EXPECT_EQ(parallel_reduce(1000, sum, [](auto i) { return i % 4 == 0; }), 250);
  EXPECT_EQ(parallel_reduce(1000, mean, [](auto i) { return cast<int>(i) + 2'000'000'000; }), 2'000'000'499.5);
  EXPECT_EQ(parallel_reduce(1000, mean, [](auto i) { return cast<float>(i); }), 499.5F);
  EXPECT_EQ(parallel_reduce(200, max, [](auto i) { return cast<std::int8_t>(-1 - i / 2); }), -1);
  EXPECT_FALSE(parallel_reduce(200, min, [](auto i) { return i != 77; }));
  static_assert(std::is_same_v<decltype(parallel_reduce(1, max, element)), std::uint8_t>);
}

TEST_P(reductions, take_any_range) {
  const auto distance = [](auto i) { return abs(i + 3); };
  EXPECT_EQ(parallel_reduce(range{-100, 100}, argmin, distance).index, -3);
  EXPECT_EQ(
      parallel_reduce(range2{30, 70}, argmin, [](auto row, auto col) { return abs(row - 4) + abs(col - 9); }).index,
      4 * 70 + 9);
  const auto digits = [](auto plane, auto row, auto col) { return 100 * plane + 10 * row + col; };
  EXPECT_EQ(parallel_reduce(range3{2, 3, 4}, sum, digits), 12 * 100 + 8 * 30 + 6 * 6);
}

TEST_P(reductions, find_the_item_in_a_box_of_long_rows_short_rows_or_joined_ones) {
  const auto cells = tabulate<int>(6000, [](auto k) { return k * 7919 % 6000; });
  for (const auto& [columns, pitch] : {std::pair(70, 73), std::pair(5, 6), std::pair(3, 3)}) {
    const int rows = 6000 / pitch;
    const auto inside = tabulate<int>(std::int64_t{rows} * columns, [&, columns = columns, pitch = pitch](auto k) {
      return (k / columns * pitch + k % columns) * 7919 % 6000;
    });
    const view2 grid(view{cells}.subview(0, static_cast<std::size_t>(std::int64_t{rows} * pitch)), rows, pitch);
    const auto [value, index] =
        parallel_reduce(range2{rows, columns}, argmax, [&](auto y, auto x) { return grid(y, x); });
    EXPECT_EQ(index, std::ranges::max_element(inside) - inside.begin());
    EXPECT_EQ(value, std::ranges::max(inside));
  }
}

TEST_P(reductions, take_an_operator_with_control_flow_and_a_body_with_private_data) {
  const reduction common_divisor{0, [](auto a, auto b) {
                                   while_([&] { return b != 0; }, [&] { std::swap(a %= b, b); });
                                   return a;
                                 }};
  const auto multiple = [](auto i) {
    const table<int> factors{6, 10};
    array<std::int64_t, 2> own;
    for_(0, 2, [&](auto k) { own[k] = factors[k] * (i + 1) * 7'000'000'000; });
    return own[i % 2];
  };
  EXPECT_EQ(parallel_reduce(5000, common_divisor, multiple), 14'000'000'000);
  EXPECT_EQ(parallel_reduce(10, reduction{1, std::multiplies()}, [](auto) { return 0.5; }), 1.0 / 1024);
}

TEST_P(reductions, run_a_body_s_stores_once) {
  std::vector<int> counts = counting<int>(5000);
  EXPECT_EQ(parallel_reduce(5000, max, [&](auto i) { return view{counts}[i] += 1; }), 5000);
  EXPECT_EQ(counts, counting<int>(5000, 1));
}

TEST_P(reductions, skip_nans_and_give_ties_to_the_lowest_index) {
  std::vector<float> values(9000, not_a_number);
  const auto element = [&](auto i) { return view{values}[i]; };
  const auto lowest = [&] { return parallel_reduce(values.size(), argmin, element); };
  EXPECT_EQ(lowest().index, 0);
  EXPECT_TRUE(std::isnan(lowest().value));
  EXPECT_EQ(parallel_reduce(values.size(), min, element), endless);
  values[8999] = endless;
  EXPECT_EQ(lowest().index, 8999);
  values[700] = values[4000] = -0.0F;
  values[639] = 0.0F;
  EXPECT_EQ(lowest().index, 639);
  EXPECT_TRUE(same_bits(lowest().value, 0.0F));
  EXPECT_EQ(parallel_reduce(values.size(), min, element), 0);
  EXPECT_TRUE(std::isnan(parallel_reduce(values.size(), sum, element)));
  EXPECT_TRUE(same_bits(parallel_reduce(128, sum, [](auto) { return -0.0F; }), 0.0F));
  EXPECT_EQ(parallel_reduce(range{5, 70}, argmax, [](auto) { return std::numeric_limits<int>::min(); }).index, 5);
}

TEST(reduce, floating_point_has_the_same_bits_on_every_split_and_is_accurate) {
  if (!in_new_process("POCL_DEVICES='pthread basic' YOKE_FORCE_COPIES=1")) return;
  std::mt19937 random(2);
  std::lognormal_distribution<float> spread(0, 2);
  const auto values = tabulate<float>(4'500'001, [&](auto) { return spread(random); });
  const auto total = [&](const options& settings) {
    return parallel_reduce(values.size(), sum, [&](auto i) { return view{values}[i]; }, settings);
  };
  const float on_host = total({.devices = "host"});
  EXPECT_NEAR(on_host / std::accumulate(values.begin(), values.end(), 0.0), 1, 1e-6);
  for (const char* devices : {"opencl:0", "opencl", "all"}) {
    for (const schedule sharing : {schedule::adaptive, schedule::even, schedule::predicted, schedule::farm})
      EXPECT_EQ(total({.devices = devices, .schedule = sharing}), on_host) << devices;
  }

  report done;
  total({.devices = "all", .schedule = schedule::even, .report_to = &done});
  ASSERT_EQ(done.shares.size(), 3);
  EXPECT_EQ(done.shares[0].items + done.shares[1].items + done.shares[2].items, values.size());
  EXPECT_LT(done.shares[1].bytes_to_device, values.size() * sizeof(float) * 4 / 10);
  EXPECT_LT(done.shares[1].bytes_from_device, values.size() / 50);
}

TEST(reduce, the_host_folds_in_the_order_of_the_kernels) {
  std::mt19937 random(3);
  std::lognormal_distribution<double> spread(0, 3);
  const auto values = tabulate<double>(600'000, [&](auto) { return spread(random); });
  const auto element = [&](auto i) { return view{values}[i]; };
  const auto rounded = [&](auto i) { return cast<float>(element(i)); };
  buffer<double> total(1);
  buffer<float> rough_total(1);
  const auto pair = [&](auto i) { return vec{rounded(i), 1 / rounded(i)}; };
  buffer<vec<float, 2>> totals(1);
  for (const int n : {1, 31, 64, 97, 2080, 4096, 4097, 20'011, 600'000}) {
    parallel_reduce(n, sum, element, into(total));
    parallel_reduce(n, sum, rounded, into(rough_total));
    EXPECT_EQ(parallel_reduce(n, sum, element), total.to_vector()[0]) << n;
    EXPECT_EQ(parallel_reduce(n, sum, rounded), rough_total.to_vector()[0]) << n;
    parallel_reduce(n, sum, pair, into(totals));
    EXPECT_EQ(parallel_reduce(n, sum, pair), totals.to_vector()[0]) << n;
  }
}

TEST(reduce, a_repeated_one_takes_its_present_arrays_constants_and_identity) {
  const std::array all{counting<int>(9000), counting<int>(9000, 5)};
  for (const int n : {100, 9000}) {
    for (int round = 0; round < 4; ++round) {
      const view values{all[static_cast<std::size_t>(round % 2)]};
      const auto shifted = [&](auto i) { return values[i] + view{all[0]}[0] - round; };
      const int last = n - 1 + round % 2 * 5 - round;
      EXPECT_EQ(parallel_reduce(n, max, shifted), last);
      const reduction at_least{round * 4000, [](auto a, auto b) { return max(a, b); }};
      EXPECT_EQ(parallel_reduce(n, at_least, shifted), std::max(last, round * 4000));
    }
  }
}

TEST(reduce, is_traced_after_the_events_that_it_waits_for) {
  std::vector<int> scale(1);
  const event earlier = parallel_for_async(1, [&](auto i) { view{scale}[i] = 3; });
  EXPECT_EQ(parallel_reduce(10, sum, [&](auto) { return scale[0]; }, {.after = {earlier}}), 30);
}

TEST(reduce, counts_past_32_bits) {
  constexpr std::int64_t n = (std::int64_t{1} << 32) + 77;
  EXPECT_EQ(parallel_reduce(n, argmax, [](auto i) { return i == n - 2; }, {.devices = "host"}).index, n - 2);
}

TEST(reduce, another_count_needs_no_compiling) {
  report done;
  for (const int n : {5000, 6001, 7002})
    EXPECT_EQ(parallel_reduce(n, max, [](auto i) { return i; }, {.report_to = &done}), n - 1);
  EXPECT_EQ(done.compilations, 0);
}

TEST(reduce, an_empty_range_gives_the_identity_or_an_error) {
  const auto one = [](auto) { return 1.0F; };
  EXPECT_TRUE(same_bits(parallel_reduce(0, sum, one), 0.0F));
  EXPECT_EQ(parallel_reduce(range{3, -3}, min, one), endless);
  EXPECT_EQ(parallel_reduce(0, max, [](auto i) { return i; }), std::numeric_limits<std::int64_t>::min());
  EXPECT_EQ(parallel_reduce(0, reduction{1, std::multiplies()}, one), 1);
  EXPECT_THAT(message_of<usage_error>([&] { std::ignore = parallel_reduce(0, mean, one); }), HasSubstr("empty range"));
  EXPECT_THAT(message_of<usage_error>([&] { std::ignore = parallel_reduce(0, argmin, one); }),
              HasSubstr("empty range"));
}

TEST(reduce, faults_in_the_body_are_named_as_in_a_loop) {
  const std::vector<int> values(100);
  const auto total = [](const auto& body) { return [&] { std::ignore = parallel_reduce(100, sum, body); }; };
  EXPECT_THAT(message_of<bounds_error>(total([&](auto i) { return view{values}[i + 1]; })),
              HasSubstr("reads element 100 of a view of 100 ints (at item 99)"));
  EXPECT_THAT(message_of<usage_error>(total([](auto i) { return return_(), i; })), HasSubstr("calls return_"));
  EXPECT_THAT(message_of<usage_error>(total([](auto i) { return break_(), i; })), HasSubstr("outside the body"));
  const scoped_variable check("YOKE_CHECK", "1");
  EXPECT_THAT(message_of<bounds_error>(total([&](auto i) { return view{values}[view{values}[i] - 1]; })),
              HasSubstr("reads element -1 of a view of 100 ints (at item 0).\n"));
  int calls = 0;
  EXPECT_THAT(message_of<usage_error>(total([&](auto i) { return i + ++calls; })), HasSubstr("traced again"));
}

TEST(reduce, reports_progress_in_items_and_can_be_cancelled) {
  std::int64_t last = 0;
  const auto index = [](auto i) { return i; };
  EXPECT_EQ(parallel_reduce(100'001, max, index, {.progress = [&](auto done, auto) { last = done; }}), 100'000);
  EXPECT_EQ(last, 100'001);
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(std::ignore = parallel_reduce(10, max, index, {.stop = stop.get_token()}), cancelled_error);
}

}  // namespace
}  // namespace yoke::testing
