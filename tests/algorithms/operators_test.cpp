// Sums that must not wrap, and operators of the user's.

#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(folds);

TEST_P(folds, integers_are_summed_in_64_bits) {
  const auto total_of = [](auto value) { return parallel_reduce(5000, sum, [&](auto) { return var(value); }); };
  EXPECT_EQ(total_of(INT32_MIN), 5000 * std::int64_t{INT32_MIN});
  EXPECT_EQ(total_of(UINT32_MAX), 5000 * std::uint64_t{UINT32_MAX});
  EXPECT_EQ(total_of(std::int16_t{INT16_MIN}), 5000 * INT16_MIN);
  EXPECT_EQ(parallel_reduce(70'000, sum, [](auto) { return u16(UINT16_MAX); }), std::int64_t{70'000} * UINT16_MAX);
  static_assert(std::is_same_v<decltype(total_of(true)), std::int64_t>);
  static_assert(std::is_same_v<decltype(total_of(std::uint8_t{})), std::int64_t>);
}

TEST(huge_folds, a_mean_is_right_where_even_64_bits_would_wrap) {
  EXPECT_EQ(parallel_reduce(4'400'000'000, mean, [](auto) { return u32(UINT32_MAX); }, {.devices = "host"}),
            UINT32_MAX);
}

TEST_P(folds, an_operator_that_does_not_commute_is_applied_in_order) {
  // The map x -> a x + b on 32 bits, with a in the high half. Combining two is applying one after the other.
  const auto then = [](auto f, auto g) { return ((f >> 32) * (g >> 32) << 32) + ((f * (g >> 32) + g) & 0xffffffffU); };
  const auto map_of = [](auto i) { return (2 * i + 3 + std::uint64_t{0}) << 32 | (i * i & 0xffffffffU); };
  const std::uint64_t unchanged = std::uint64_t{1} << 32;
  for (const std::uint64_t count : {1U, 33U, 4097U, 70'001U}) {
    std::uint64_t in_order = unchanged;
    for (std::uint64_t i = 0; i < count; ++i) in_order = then(in_order, map_of(i));
    EXPECT_EQ(parallel_reduce(count, reduction{unchanged, then}, map_of), in_order) << count;
  }
  const reduction first_found{-1, [](auto a, auto b) { return select(a < 0, b, a); }};
  EXPECT_EQ(parallel_reduce(range2{70, 100}, first_found,
                            [](auto row, auto col) { return select(row * col > 300, row * 100 + col, -1); }),
            476);
}

TEST(operators, an_identity_that_is_none_and_a_step_that_is_no_operator_are_refused) {
  const auto refusal = [](auto identity, auto combine) {
    return message_of<usage_error>(
        [&] { return parallel_reduce(3, reduction{identity, combine}, [](auto) { return 1; }); });
  };
  const auto plus = [](auto a, auto b) { return a + b; };
  EXPECT_THAT(refusal(10, plus),
              AllOf(HasSubstr("operators_test.cpp"), HasSubstr("makes 20 of 10 and 10"), HasSubstr("starting value")));
  EXPECT_EQ(refusal(0, plus), "nothing was thrown");
  EXPECT_THAT(refusal(1e-40F, plus), HasSubstr("starting value"));
  EXPECT_THAT(refusal(1.0001, [](auto a, auto b) { return a * b; }), HasSubstr("starting value"));
  EXPECT_THAT(refusal(0, [](auto a, auto b) { return a + b * b; }), HasSubstr("must be associative"));
  EXPECT_THAT(refusal(0, [](auto a, auto b) { return a - b; }), HasSubstr("must be associative"));
  EXPECT_THAT(refusal(0.0, [](auto a, auto b) { return (a + b) / 2; }), HasSubstr("must be associative"));
}

TEST(operators, those_that_round_or_suit_only_their_own_values_are_accepted) {
  const reduction length{0.0, [](auto a, auto b) { return sqrt(a * a + b * b); }};
  EXPECT_DOUBLE_EQ(parallel_reduce(9, length, [](auto) { return 2.0; }), 6);
  EXPECT_EQ(parallel_reduce(9, reduction{0, [](auto a, auto b) { return (a + b) % 2; }}, [](auto) { return 1; }), 1);
  const reduction least{std::numeric_limits<float>::infinity(), [](auto a, auto b) { return select(a < b, a, b); }};
  EXPECT_EQ(parallel_reduce(9, least, [](auto i) { return 4.0F - i; }), -4);
}

}  // namespace
}  // namespace yoke::testing
