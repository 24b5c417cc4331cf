// Reductions of several values, of structs, into a buffer and of plain C++, and scans with the user's own code.

#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(richer_folds);

/// x becomes `scale * x + shift`. Doing one after another is associative, and does not commute.
struct affine_map {
  std::uint32_t scale = 1;
  std::uint64_t shift = 0;

  bool operator==(const affine_map&) const = default;
};
YOKE_STRUCT(affine_map, scale, shift);

constexpr auto one_then_other = []<class Map>(const Map& a, const Map& b) {
  return Map{a.scale * b.scale, (a.shift * b.scale + b.shift) & 0xffff'ffffU};
};

std::vector<affine_map> some_maps(std::uint32_t count) {
  std::vector<affine_map> maps(count);
  for (std::uint32_t k = 0; k < count; ++k) maps[k] = {2 * k + 3, std::uint64_t{k} * 7};
  return maps;
}

TEST_P(richer_folds, a_tuple_of_operators_takes_one_pass) {
  const auto values = tabulate<float>(5000, [](auto k) { return k * 37 % 1001; });
  std::vector<int> calls(values.size());
  const auto [total, most, least, average] =
      parallel_reduce(range{1, 5000}, std::tuple{sum, max, argmin, mean}, [&](auto i) {
        ++view{calls}[i];
        return std::tuple{i, view{values}[i], view{values}[i], 0.5F};
      });
  EXPECT_EQ(total, 4999 * 2500);
  EXPECT_EQ(most, 1000);
  EXPECT_EQ(least.index, 1001);
  EXPECT_EQ(average, 0.5F);
  EXPECT_THAT(std::span(calls).subspan(1), Each(1));
}

TEST_P(richer_folds, structs_are_combined_in_order_beside_vectors_and_positions) {
  const std::vector<affine_map> maps = some_maps(9000);
  const auto [whole, corner, nearest] = parallel_reduce(
      maps.size(), std::tuple{reduction{affine_map{}, one_then_other}, sum, argmin},
      [&](auto i) { return std::tuple{view{maps}[i], vec<i32, 2>(1, i % 2), abs(i % 4100 - 4000) / 30}; });
  EXPECT_TRUE(whole == std::accumulate(maps.begin(), maps.end(), affine_map{}, one_then_other));
  EXPECT_EQ(corner.x, 9000);
  EXPECT_EQ(corner.y, 4500);
  EXPECT_EQ(nearest.index, 3971);
}

TEST_P(richer_folds, a_result_goes_into_an_element) {
  buffer<double> results(std::vector<double>{-1, -1, -1, -1});
  const auto value = [](auto i) { return cast<float>(i % 1000) / 7; };
  parallel_reduce(30'000, sum, value, into(results, 1));
  parallel_reduce(0, sum, value, into(results, 2));
  parallel_reduce(
      range2{range{2, 4}, range{-3, 5}}, sum, [](auto row, auto col) { return row * col; }, into(results, 3));
  EXPECT_THAT(results.to_vector(), ElementsAre(-1, parallel_reduce(30'000, sum, value), 0, 20));
}

TEST_P(richer_folds, scans_take_an_operator_and_a_kernel) {
  const std::vector<affine_map> maps = some_maps(2100);
  std::vector<affine_map> expected(maps.size());
  std::vector<affine_map> found(maps.size());
  std::exclusive_scan(maps.begin(), maps.end(), expected.begin(), affine_map{}, one_then_other);
  yoke::exclusive_scan(maps, found, reduction{affine_map{}, one_then_other});
  EXPECT_TRUE(found == expected);

  buffer<std::int64_t> squares(50);
  yoke::inclusive_scan(range{1, 51}, [](auto i) { return 2 * i - 1; }, squares, sum);
  EXPECT_EQ(squares.to_vector(), tabulate<std::int64_t>(50, [](auto k) { return (k + 1) * (k + 1); }));
}

TEST(richer_fold, a_value_may_hold_an_array) {
  using counts = std::array<int, 3>;
  const auto add = [](auto a, const auto& b) {
    for (int k = 0; k < 3; ++k) a[k] += b[k];
    return a;
  };
  const auto one_of = [](auto i) {
    var<counts> own;
    own[i % 3] = 1;
    return own;
  };
  EXPECT_THAT(parallel_reduce(1000, reduction{counts{}, add}, one_of), ElementsAre(334, 333, 333));
}

TEST(richer_fold, a_result_in_a_buffer_stays_on_its_device) {
  const scoped_variable copies("YOKE_FORCE_COPIES", "1");
  buffer<float> total(1);
  buffer<float> scaled(10);
  const options there{.devices = test_device()};
  parallel_reduce(1'000'000, max, [](auto i) { return cast<float>(i); }, into(total), there);
  const report next = parallel_for(10, [&](auto i) { scaled[i] = total[0]; }, there);
  EXPECT_EQ(next.shares.at(0).bytes_to_device, 0);
  EXPECT_THAT(scaled.to_vector(), Each(999'999));
}

TEST(richer_fold, a_result_has_the_same_bits_in_an_element_as_when_it_is_returned) {
  const auto value = [](auto i) { return sin(cast<float>(i)) * 1000; };
  std::vector<float> result(1);
  for (const int count : {1, 65, 130, 4096, 4100, 33'000, 70'001, 131'072}) {
    parallel_reduce(count, sum, value, into(result));
    EXPECT_EQ(result[0], parallel_reduce(count, sum, value)) << count;
  }
}

TEST(richer_fold, a_plain_body_gives_the_bits_of_a_kernel) {
  const auto values = tabulate<float>(300'007, [](auto k) { return std::sin(k); });
  const auto plain = [&](std::size_t i) { return values[i]; };
  for (const std::size_t count : {0UL, 5UL, 131'072UL, 131'077UL, values.size()})
    EXPECT_EQ(parallel_reduce(count, sum, plain), parallel_reduce(count, sum, [&](auto i) { return view{values}[i]; }));
  const auto [length, longest] =
      parallel_reduce(range2{range{1, 4}, range{8, 11}}, std::tuple{sum, argmax}, [](int row, int col) {
        const std::size_t digits = std::to_string(row * col).size();
        return std::tuple{digits, digits};
      });
  EXPECT_EQ(length, 16);
  EXPECT_EQ(longest.index, 2);
  EXPECT_THROW((void)parallel_reduce(9, sum, [&](std::int64_t) { return values.at(values.size()); }),
               std::out_of_range);
}

TEST(richer_fold, operators_and_sizes_that_do_not_suit_are_refused) {
  std::vector<affine_map> maps = some_maps(3);
  EXPECT_THAT(
      message_of<usage_error>([&] { yoke::inclusive_scan(maps, maps, reduction{affine_map{2, 0}, one_then_other}); }),
      HasSubstr("the identity {2, 0}, whose operator makes {4, 0}"));
  std::vector<int> few(3);
  EXPECT_THAT(message_of<usage_error>([&] { yoke::inclusive_scan(4, [](auto i) { return i; }, few, sum); }),
              HasSubstr("one item for each element"));
  EXPECT_THAT(message_of<usage_error>([&] { (void)into(few, 3); }), HasSubstr("past the end"));
}

}  // namespace
}  // namespace yoke::testing
