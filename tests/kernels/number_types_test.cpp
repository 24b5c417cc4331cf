// std::complex, half and bfloat16.

#include <random>
#include <yoke/complex.hpp>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(number_types);

/// The value of a positive number's bits, by the definition. Infinity's gives the power of two after the largest.
template <unsigned ExponentBits>
double defined_value(int bits) {
  constexpr int fraction = 15 - ExponentBits;
  constexpr int bias = (1 << (ExponentBits - 1)) - 1;
  const int exponent = bits >> fraction;
  return std::ldexp(bits % (1 << fraction) + (exponent == 0 ? 0 : 1 << fraction),
                    std::max(exponent, 1) - bias - fraction);
}

template <unsigned ExponentBits>
void expect_nearest_with_ties_to_even() {
  using narrow = narrow_float<ExponentBits>;
  constexpr int infinity = ((1 << ExponentBits) - 1) << (15 - ExponentBits);
  for (int bits = 0; bits < infinity; ++bits) {
    const double value = defined_value<ExponentBits>(bits);
    const double tie = (value + defined_value<ExponentBits>(bits + 1)) / 2;
    const auto narrow_tie = static_cast<float>(tie);
    ASSERT_EQ(static_cast<float>(narrow::from_bits(static_cast<std::uint16_t>(bits))), static_cast<float>(value));
    const std::array<int, 7> got{narrow(-value).bits,
                                 narrow(tie).bits,
                                 narrow(narrow_tie).bits,
                                 narrow(std::nextafter(tie, 0.0)).bits,
                                 narrow(std::nextafter(narrow_tie, 0.0F)).bits,
                                 narrow(std::nextafter(tie, 2 * tie)).bits,
                                 narrow(std::nextafter(narrow_tie, HUGE_VALF)).bits};
    ASSERT_EQ(got, (std::array{bits | 0x8000, bits + bits % 2, bits + bits % 2, bits, bits, bits + 1, bits + 1}));
    if (tie < 0x1p63 && tie > 2 && tie == std::floor(tie)) {
      const auto whole = static_cast<std::int64_t>(tie);
      ASSERT_EQ(narrow(whole).bits, bits + bits % 2);
      ASSERT_EQ(narrow(-whole - 1).bits, narrow(-std::nextafter(tie + 1, 2 * tie)).bits) << whole;
    }
  }
  EXPECT_EQ(narrow(1e300).bits, infinity);
  EXPECT_EQ(static_cast<float>(narrow(-HUGE_VALF)), -HUGE_VALF);
  EXPECT_TRUE(std::isnan(static_cast<float>(narrow(std::bit_cast<float>(0x7f800001)))));
}

TEST(narrow_floats, every_half_is_the_nearest_to_the_numbers_around_it) { expect_nearest_with_ties_to_even<5>(); }
TEST(narrow_floats, so_is_every_bfloat16) { expect_nearest_with_ties_to_even<8>(); }

TEST_P(number_types, halves_are_stored_in_16_bits_and_compute_as_floats) {
  constexpr std::int64_t count = 1 << 16;
  const auto halves = tabulate<half>(count, [](auto k) { return half::from_bits(static_cast<std::uint16_t>(k)); });
  const view in{halves};
  const half factor = 0.3F;
  buffer<half> scaled(in.size());
  buffer<vec<bfloat16, 2>> pairs(in.size());
  parallel_for(count, [&](auto i) {
    scaled[i] = select(i % 5 == 0, in[i], factor);
    scaled[i] *= in[i];
    pairs[i] = {in[i] + 1, i * i * i - 9};
  });
  const auto got = scaled.to_vector();
  const auto got_pairs = pairs.to_vector();
  for (std::size_t k = 0; k < halves.size(); ++k) {
    ASSERT_TRUE(same_bits<float>(got[k], half((k % 5 == 0 ? halves[k] : factor) * halves[k]))) << k;
    ASSERT_TRUE(same_bits<float>(got_pairs[k].x, bfloat16(halves[k] + 1))) << k;
    ASSERT_EQ(got_pairs[k].y.bits, bfloat16(static_cast<std::int64_t>(k * k * k) - 9).bits) << k;
  }
}

using complex_float = std::complex<float>;

TEST_P(number_types, complex_numbers_add_and_multiply_to_the_same_bits_and_come_close_otherwise) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> part(-4, 4);
  const auto numbers = tabulate<complex_float>(201, [&](auto) { return complex_float{part(random), part(random)}; });
  const auto exact = [](const auto& a, const auto& b) {
    auto z = a * conj(b) + 2.0F * a - (1.0F - b) / 3.0F;
    z *= complex_float(0, 1);
    z.imag(z.real() + imag(-z));
    return z;
  };
  const view in{numbers};
  buffer<std::array<complex_float, 5>> out(200);
  parallel_for(200, [&](auto i) {
    const auto& a = in[i];
    const auto& b = in[i + 1];
    out[i] = {exact(a, b), a / b, exp(a), polar(abs(a), phase(a)), select(a != b, norm(a), 0.0F)};
  });
  const auto got = out.to_vector();
  for (std::size_t k = 0; k < got.size(); ++k) {
    const complex_float a = numbers[k];
    const std::array<complex_float, 5> wanted{exact(a, numbers[k + 1]), a / numbers[k + 1], exp(a), a, norm(a)};
    ASSERT_EQ(got[k][0], wanted[0]) << k;
    for (std::size_t f = 1; f < wanted.size(); ++f) ASSERT_LE(abs(got[k][f] - wanted[f]), 1e-6F * abs(wanted[f])) << f;
  }
}

TEST(complex_numbers, no_square_overflows_or_vanishes) {
  const scoped_variable check("YOKE_CHECK", "1");
  const table<std::complex<double>> extremes{{0x3p1020, 0x4p1020}, {0x3p-1060, 0x4p-1060}};
  buffer<double> lengths(2);
  buffer<std::complex<double>> quotients(2);
  parallel_for(2, [&](auto i) {
    lengths[i] = abs(extremes[i]);
    quotients[i] = extremes[i] / extremes[i];
  });
  EXPECT_THAT(lengths.to_vector(), ElementsAre(0x5p1020, 0x5p-1060));
  EXPECT_THAT(quotients.to_vector(), Each(std::complex(1.0)));
}

}  // namespace
}  // namespace yoke::testing
