#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(random_numbers);

// The known answers that Philox's authors publish with Random123: a counter, then a key.
TEST_P(random_numbers, philox_gives_the_published_answers) {
  const table<std::uint32_t> given{0,          0,          0,          0,          0,          0,
                                   0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff,
                                   0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0};
  buffer<std::uint32_t> words(12);
  parallel_for(3, [&](auto i) {
    const auto at = [&](int k) { return given[6 * i + k]; };
    const std::array<u32, 4> block = philox({at(0), at(1), at(2), at(3)}, {at(4), at(5)});
    for (std::size_t k = 0; k < 4; ++k) words[4 * i + k] = block[k];
  });
  EXPECT_THAT(words.to_vector(), ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8, 0x408f276d, 0x41c83b0e,
                                             0xa20bc7c6, 0x6d5451fd, 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

TEST_P(random_numbers, stream_0_has_the_ten_thousandth_word_that_the_standard_requires) {
  buffer<std::uint32_t> last(1);
  parallel_for(1, [&](auto i) {
    random_stream numbers(20111115, i);
    for_(0, 10000, [&](auto) { last[i] = numbers.bits(); });
  });
  EXPECT_THAT(last.to_vector(), ElementsAre(1955073260));
}

TEST_P(random_numbers, items_that_draw_different_counts_each_follow_their_own_blocks) {
  constexpr std::uint64_t seed = 0x123456789abcdef;
  buffer<std::uint32_t> drawn(200);
  buffer<std::uint32_t> expected(200);
  parallel_for(200, [&](auto i) {
    random_stream numbers(seed, i << 30);
    for_(0, i % 11, [&](auto) { numbers.bits(); });
    drawn[i] = numbers.bits();
    const std::array<u32, 4> block = philox({i % 11 / 4, 0, i << 30, i >> 2}, {seed & 0xffffffff, seed >> 32});
    expected[i] = array<std::uint32_t, 4>{block[0], block[1], block[2], block[3]}[i % 11 % 4];
  });
  EXPECT_EQ(drawn.to_vector(), expected.to_vector());
}

template <class Draw>
void expect_moments(double average, double variance, double lowest, double highest, const Draw& draw) {
  constexpr int n = 20000;
  std::vector<double> values(n);
  const auto fill = [&](const char* devices) {
    const auto kernel = [&](auto i) {
      random_stream numbers(7, i);
      view{values}[i] = draw(numbers);
    };
    parallel_for(n, kernel, {.devices = devices, .schedule = schedule::even});
    return values;
  };
  EXPECT_EQ(fill("host"), fill("all"));
  double squares = 0;
  for (const double x : values) squares += (x - average) * (x - average);
  EXPECT_NEAR(std::reduce(values.begin(), values.end()) / n, average, 4 * std::sqrt(variance / n));
  EXPECT_NEAR(squares / n, variance, 0.04 * variance);
  EXPECT_GE(std::ranges::min(values), lowest);
  EXPECT_LT(std::ranges::max(values), highest);
}

TEST(distributions, have_their_moments_and_bounds_and_are_the_same_on_any_split) {
  expect_moments(0.5, 1.0 / 12, 0, 1, [](random_stream& numbers) { return numbers.uniform<float>(); });
  expect_moments(0.5, 1.0 / 12, 0, 1, [](random_stream& numbers) { return numbers.uniform<double>(); });
  expect_moments(0, 1, -6, 6, [](random_stream& numbers) { return numbers.normal<float>(); });
  expect_moments(0, 1, -6, 6, [](random_stream& numbers) { return numbers.normal<double>(); });
  expect_moments(2.5, 35.0 / 12, 0, 6, [](random_stream& numbers) { return numbers.below(6); });
  expect_moments(2e9, 16e18 / 12, 0, 4e9, [](random_stream& numbers) { return numbers.below(4'000'000'000); });
}

}  // namespace
}  // namespace yoke::testing
