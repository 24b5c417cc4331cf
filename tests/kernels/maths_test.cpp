// The maths library against MPFR. YOKE_TEST_SAMPLES sets how many arguments of each kind are tried.

#include <mpfr.h>

#include <bit>
#include <limits>
#include <numbers>
#include <random>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

using exact_function = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);

/// Special values, any bits, ordinary sizes, and the neighbours of the places where these functions are hard.
template <class T>
std::vector<T> arguments(std::uint64_t each) {
  using limits = std::numeric_limits<T>;
  using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  std::vector<T> xs{
      T{0}, T{1}, limits::denorm_min(), limits::min(), limits::max(), limits::infinity(), limits::quiet_NaN()};
  // The numbers of each width that come closest to a multiple of π/2.
  xs.push_back(static_cast<T>(sizeof(T) == 4 ? std::ldexp(16367173.0, 72) : std::ldexp(6381956970095103.0, 797)));
  std::mt19937_64 random(each);
  const auto near = [&](long double x) {
    return std::bit_cast<T>(static_cast<word>(std::bit_cast<word>(static_cast<T>(x)) + random() % 9 - 4));
  };
  std::uniform_real_distribution<long double> unit;
  for (std::uint64_t k = 0; k < each; ++k) {
    xs.push_back(std::bit_cast<T>(static_cast<word>(random())));
    xs.push_back(std::bit_cast<T>(static_cast<word>(static_cast<word>(random()) >> (12 + random() % 20))));
    xs.push_back(static_cast<T>(std::exp2(unit(random) * 44 - 10)));
    xs.push_back(static_cast<T>(unit(random) * (sizeof(T) == 4 ? 110 : 750)));
    xs.push_back(near(1 + (unit(random) - 0.5L) * std::exp2(-unit(random) * limits::digits)));
    xs.push_back(near(std::floor(std::exp2(unit(random) * 34)) * std::numbers::pi_v<long double> / 2));
  }
  for (std::size_t k = xs.size(); k-- > 0;) xs.push_back(-xs[k]);
  return xs;
}

/// The distance from the true value, in units of its last place. It is infinite for a wrong NaN, infinity or zero.
template <class T>
long double error_in_ulp(exact_function exact, T x, T got) {
  using limits = std::numeric_limits<T>;
  MPFR_DECL_INIT(value, 64);
  mpfr_set_d(value, x, MPFR_RNDN);
  const bool no_rounding = exact(value, value, MPFR_RNDN) == 0;
  const long double truth = mpfr_get_ld(value, MPFR_RNDN);
  const auto rounded = static_cast<T>(truth);
  if (no_rounding || !std::isfinite(rounded) || !std::isfinite(got)) return same_bits(got, rounded) ? 0 : HUGE_VALL;
  return std::abs(got - truth) /
         std::ldexp(1.0L, std::max(std::ilogb(truth), limits::min_exponent - 1) - limits::digits + 1);
}

template <class T, class Function>
void expect_within_4_ulp(exact_function exact, const Function& function) {
  const std::vector<T> xs = arguments<T>(effort("YOKE_TEST_SAMPLES", 10000));
  const auto run_on = [&](const char* devices) {
    buffer<T> ys(xs.size());
    const report ran = parallel_for(xs.size(), [&](auto i) { ys[i] = function(view{xs}[i]); }, {.devices = devices});
    EXPECT_THAT(ran.left_out, IsEmpty());
    return ys.to_vector();
  };
  const std::vector<T> on_host = run_on("host");
  const std::vector<T> on_opencl = run_on("opencl:0");
  const scoped_variable check("YOKE_CHECK", "1");
  const std::vector<T> interpreted = run_on("host");

  long double worst = 0;
  for (std::size_t k = 0; k < xs.size(); ++k) {
    const long double error = error_in_ulp(exact, xs[k], on_host[k]);
    ASSERT_LE(error, 4) << std::hexfloat << xs[k] << " gave " << on_host[k];
    ASSERT_TRUE(same_bits(on_host[k], on_opencl[k]) && same_bits(on_host[k], interpreted[k])) << std::hexfloat << xs[k];
    worst = std::max(worst, error);
  }
  std::cout << "largest error in " << xs.size() << " arguments: " << worst << " ulp\n";
}

template <class T>
class maths : public ::testing::Test {};
using widths = ::testing::Types<float, double>;
TYPED_TEST_SUITE(maths, widths, );

TYPED_TEST(maths, exp_is_within_4_ulp_and_the_same_everywhere) {
  expect_within_4_ulp<TypeParam>(mpfr_exp, [](auto x) { return exp(x); });
}

TYPED_TEST(maths, log_is_within_4_ulp_and_the_same_everywhere) {
  expect_within_4_ulp<TypeParam>(mpfr_log, [](auto x) { return log(x); });
}

TYPED_TEST(maths, sin_is_within_4_ulp_and_the_same_everywhere) {
  expect_within_4_ulp<TypeParam>(mpfr_sin, [](auto x) { return sin(x); });
}

TYPED_TEST(maths, cos_is_within_4_ulp_and_the_same_everywhere) {
  expect_within_4_ulp<TypeParam>(mpfr_cos, [](auto x) { return cos(x); });
}

TYPED_TEST(maths, sqrt_is_within_4_ulp_and_the_same_everywhere) {
  expect_within_4_ulp<TypeParam>(mpfr_sqrt, [](auto x) { return sqrt(x); });
}

}  // namespace
}  // namespace yoke::testing
