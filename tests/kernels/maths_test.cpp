// The maths library against MPFR. YOKE_TEST_SAMPLES sets how many arguments of each kind are tried.

#include <mpfr.h>

#include <bit>
#include <limits>
#include <numbers>
#include <random>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

using of_one = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
using of_two = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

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
    xs.push_back(static_cast<T>(unit(random)));
    xs.push_back(static_cast<T>(unit(random) * unit(random) * 28));
    xs.push_back(near(1 + (unit(random) - 0.5L) * std::exp2(-unit(random) * limits::digits)));
    xs.push_back(near(std::floor(std::exp2(unit(random) * 34)) * std::numbers::pi_v<long double> / 2));
  }
  for (std::size_t k = xs.size(); k-- > 0;) xs.push_back(-xs[k]);
  return xs;
}

/// Every pair of special values, random pairs of the above, powers that reach across the whole range, and powers that
/// are exact.
template <class T>
std::array<std::vector<T>, 2> pairs(std::uint64_t each) {
  using limits = std::numeric_limits<T>;
  std::vector<T> xs = arguments<T>(each / 2);
  std::vector<T> ys = xs;
  std::mt19937_64 random(each);
  std::shuffle(ys.begin(), ys.end(), random);
  const auto add = [&](auto x, auto y) {
    xs.push_back(static_cast<T>(x));
    ys.push_back(static_cast<T>(y));
  };
  std::uniform_real_distribution<long double> unit;
  for (std::size_t k = 0, count = xs.size() / 2; k < count; ++k) {
    const T base = k % 2 == 0 ? xs[k] : static_cast<T>(0.5L + 1.5L * unit(random));
    add(base, (2 * unit(random) - 1) * (limits::max_exponent + limits::digits) / std::log2(base));
  }
  std::vector<T> special = arguments<T>(0);
  special.insert(special.end(),
                 {0.5, -0.5, 2, -2, 3, -3, 2.5, -2.5, 2 / limits::epsilon() - 1, -2 / limits::epsilon()});
  for (const T x : special) {
    for (const T y : special) add(x, y);
  }
  for (int x = -40; x <= 40; ++x) {
    for (int y = -8; y <= 34; ++y) add(x, y);
    add(x * x, 0.5);
    add(2, 27 * x);
  }
  return {xs, ys};
}

/// The distance from the true value, in units of its last place. It is infinite for a wrong NaN, infinity or zero, and
/// for missing a value that a T holds exactly.
template <class T, class Exact>
long double error_in_ulp(Exact exact, T x, [[maybe_unused]] T y, T got) {
  using limits = std::numeric_limits<T>;
  MPFR_DECL_INIT(value, 64);
  mpfr_set_d(value, x, MPFR_RNDN);
  int rounding = 0;
  if constexpr (std::is_same_v<Exact, of_one>) {
    rounding = exact(value, value, MPFR_RNDN);
  } else {
    MPFR_DECL_INIT(second, 64);
    mpfr_set_d(second, y, MPFR_RNDN);
    rounding = exact(value, value, second, MPFR_RNDN);
  }
  const long double truth = mpfr_get_ld(value, MPFR_RNDN);
  const auto rounded = static_cast<T>(truth);
  if ((rounding == 0 && truth == rounded) || !std::isfinite(rounded) || !std::isfinite(got))
    return same_bits(got, rounded) ? 0 : HUGE_VALL;
  return std::abs(got - truth) /
         std::ldexp(1.0L, std::max(std::ilogb(truth), limits::min_exponent - 1) - limits::digits + 1);
}

template <class T, class Exact>
void expect_within_4_ulp(Exact exact, var<T> (*function)(const var<T>&, const var<T>&)) {
  const std::uint64_t each = effort("YOKE_TEST_SAMPLES", 3000);
  const auto both = std::is_same_v<Exact, of_two> ? pairs<T>(each) : std::array{arguments<T>(each), arguments<T>(each)};
  const std::vector<T>& xs = both[0];
  const std::vector<T>& ys = both[1];
  const auto run_on = [&](const char* devices) {
    buffer<T> results(xs.size());
    const auto kernel = [&](auto i) { results[i] = function(view{xs}[i], view{ys}[i]); };
    EXPECT_THAT(parallel_for(xs.size(), kernel, {.devices = devices}).left_out, IsEmpty());
    return results.to_vector();
  };
  const std::vector<T> on_host = run_on("host");
  const std::vector<T> on_opencl = run_on("opencl:0");
  const scoped_variable check("YOKE_CHECK", "1");
  const std::vector<T> interpreted = run_on("host");

  long double worst = 0;
  for (std::size_t k = 0; k < xs.size(); ++k) {
    const long double error = error_in_ulp(exact, xs[k], ys[k], on_host[k]);
    ASSERT_LE(error, 4) << std::hexfloat << xs[k] << " and " << ys[k] << " gave " << on_host[k];
    ASSERT_TRUE(same_bits(on_host[k], on_opencl[k]) && same_bits(on_host[k], interpreted[k])) << std::hexfloat << xs[k];
    worst = std::max(worst, error);
  }
  std::cout << "largest error in " << xs.size() << " arguments: " << worst << " ulp\n";
}

template <class T>
class maths : public ::testing::Test {};
using widths = ::testing::Types<float, double>;
TYPED_TEST_SUITE(maths, widths, );

#define YOKE_MATHS_TEST(name, ...)                                                                          \
  TYPED_TEST(maths, name##_is_within_4_ulp_and_the_same_everywhere) {                                       \
    using number = var<TypeParam>;                                                                          \
    expect_within_4_ulp<TypeParam>(                                                                         \
        &mpfr_##name, [](const number& x, [[maybe_unused]] const number& y) { return name(__VA_ARGS__); }); \
  }

YOKE_MATHS_TEST(sqrt, x)
YOKE_MATHS_TEST(exp, x)
YOKE_MATHS_TEST(log, x)
YOKE_MATHS_TEST(sin, x)
YOKE_MATHS_TEST(cos, x)
YOKE_MATHS_TEST(expm1, x)
YOKE_MATHS_TEST(log1p, x)
YOKE_MATHS_TEST(log2, x)
YOKE_MATHS_TEST(tan, x)
YOKE_MATHS_TEST(asin, x)
YOKE_MATHS_TEST(acos, x)
YOKE_MATHS_TEST(atan, x)
YOKE_MATHS_TEST(tanh, x)
YOKE_MATHS_TEST(atanh, x)
YOKE_MATHS_TEST(erf, x)
YOKE_MATHS_TEST(erfc, x)
YOKE_MATHS_TEST(fmod, x, y)
YOKE_MATHS_TEST(pow, x, y)
YOKE_MATHS_TEST(atan2, x, y)

}  // namespace
}  // namespace yoke::testing
