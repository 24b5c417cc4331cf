// The maths library against MPFR. YOKE_TEST_SAMPLES sets how many arguments of each kind are tried.

#include <mpfr.h>

#include <bit>
#include <limits>
#include <numbers>
#include <random>

#include "passes/passes.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

using of_one = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
using of_two = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

int exact_lgamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  int sign = 0;
  return mpfr_lgamma(result, &sign, x, rounding);
}

/// MPFR's own gives plus infinity for -0, unlike C's.
int exact_rsqrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  return mpfr_zero_p(x) ? mpfr_ui_div(result, 1, x, rounding) : mpfr_rec_sqrt(result, x, rounding);
}

bool is_slow(of_one exact) { return exact == exact_lgamma; }
bool is_slow(of_two /*exact*/) { return false; }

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

/// Every power of `base`, itself a power of 2, that a T holds.
template <class T>
std::vector<T> powers_of(T base) {
  using limits = std::numeric_limits<T>;
  std::vector<T> powers;
  for (int exponent = limits::min_exponent - limits::digits; exponent < limits::max_exponent; ++exponent) {
    if (exponent % std::ilogb(base) == 0) powers.push_back(std::ldexp(T{1}, exponent));
  }
  return powers;
}

/// The number that is so many places further from zero.
template <class T>
T stepped(T x, int places) {
  using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  return std::bit_cast<T>(std::bit_cast<word>(x) + static_cast<word>(places));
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

template <class T>
using traced_function = var<T> (*)(const var<T>&, const var<T>&);

/// The host's results, which must also be those of a device and of the interpreter.
template <class T>
std::vector<T> results_everywhere(traced_function<T> function, const std::vector<T>& xs, const std::vector<T>& ys) {
  const auto run_on = [&](const std::string& devices) {
    buffer<T> results(xs.size());
    const auto kernel = [&](auto i) { results[i] = function(view{xs}[i], view{ys}[i]); };
    EXPECT_THAT(parallel_for(xs.size(), kernel, {.devices = devices}).left_out, IsEmpty());
    return results.to_vector();
  };
  std::vector<T> on_host = run_on("host");
  const std::vector<T> on_device = run_on(test_device());
  const scoped_variable check("YOKE_CHECK", "1");
  const std::vector<T> interpreted = run_on("host");
  for (std::size_t k = 0; k < xs.size(); ++k) {
    if (same_bits(on_host[k], on_device[k]) && same_bits(on_host[k], interpreted[k])) continue;
    ADD_FAILURE() << "the executors differ for " << std::hexfloat << xs[k] << " and " << ys[k];
    break;
  }
  return on_host;
}

/// `more` are further first arguments, and `more_ys` the second ones that go with them.
template <class T, class Exact>
void expect_within_4_ulp(Exact exact, traced_function<T> function, const std::vector<T>& more = {},
                         const std::vector<T>& more_ys = {}) {
  const std::uint64_t each = effort("YOKE_TEST_SAMPLES", is_slow(exact) ? 300 : 3000);
  auto [xs, ys] = std::is_same_v<Exact, of_two> ? pairs<T>(each) : std::array{arguments<T>(each), arguments<T>(each)};
  xs.insert(xs.end(), more.begin(), more.end());
  ys.insert(ys.end(), more_ys.begin(), more_ys.end());
  ys.resize(xs.size());
  const std::vector<T> on_host = results_everywhere(function, xs, ys);

  long double worst = 0;
  for (std::size_t k = 0; k < xs.size(); ++k) {
    const long double error = error_in_ulp(exact, xs[k], ys[k], on_host[k]);
    ASSERT_LE(error, 4) << std::hexfloat << xs[k] << " and " << ys[k] << " gave " << on_host[k];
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
YOKE_MATHS_TEST(sinh, x)
YOKE_MATHS_TEST(cosh, x)

#undef YOKE_MATHS_TEST

TYPED_TEST(maths, rsqrt_is_within_4_ulp_and_exact_for_powers_of_4) {
  expect_within_4_ulp<TypeParam>(
      &exact_rsqrt, [](const auto& x, const auto& /*y*/) { return rsqrt(x); }, powers_of<TypeParam>(4));
}

TYPED_TEST(maths, exp2_is_within_4_ulp_and_exact_for_whole_numbers) {
  expect_within_4_ulp<TypeParam>(
      &mpfr_exp2, [](const auto& x, const auto& /*y*/) { return exp2(x); },
      tabulate<TypeParam>(8800, [](auto k) { return static_cast<double>(k) / 4 - 1100; }));
}

TYPED_TEST(maths, log10_is_within_4_ulp_and_whole_for_the_number_nearest_to_each_power_of_10) {
  using limits = std::numeric_limits<TypeParam>;
  const traced_function<TypeParam> function = [](const auto& x, const auto& /*y*/) { return log10(x); };
  expect_within_4_ulp<TypeParam>(&mpfr_log10, function);
  const auto exponents =
      counting<TypeParam>(limits::max_exponent10 - limits::min_exponent10 + 1, limits::min_exponent10);
  std::vector<TypeParam> powers = exponents;
  for (TypeParam& each : powers) each = static_cast<TypeParam>(std::pow(10.0L, each));
  EXPECT_EQ(results_everywhere(function, powers, exponents), exponents);
}

TYPED_TEST(maths, cbrt_is_within_4_ulp_and_exact_for_cubes) {
  std::vector<TypeParam> cubes = powers_of<TypeParam>(8);
  for (std::int64_t root = 1; root < (sizeof(TypeParam) == 4 ? 256 : 208'000); root += (root + 499) / 500) {
    const auto cube = static_cast<TypeParam>(root * root * root);
    cubes.insert(cubes.end(), {cube, -cube / 512});
  }
  expect_within_4_ulp<TypeParam>(&mpfr_cbrt, [](const auto& x, const auto& /*y*/) { return cbrt(x); }, cubes);
}

TYPED_TEST(maths, hypot_is_within_4_ulp_and_exact_for_pythagorean_triples_of_any_size) {
  using T = TypeParam;
  std::vector<T> xs;
  std::vector<T> ys;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): every run tries the same.
  std::uniform_real_distribution<T> unit;
  constexpr int half_digits = std::numeric_limits<T>::digits / 2;
  for (const T scale : powers_of<T>(2)) {
    const auto m = static_cast<T>(random() % (1U << half_digits));
    const auto n = static_cast<T>(random() % (1U << half_digits));
    xs.insert(xs.end(), {3 * scale, (m * m - n * n) * scale, unit(random) * scale});
    ys.insert(ys.end(), {-4 * scale, 2 * m * n * scale, unit(random) * scale});
  }
  expect_within_4_ulp<T>(&mpfr_hypot, [](const auto& x, const auto& y) { return hypot(x, y); }, xs, ys);
}

TYPED_TEST(maths, lgamma_is_within_4_ulp_also_near_its_zeros_and_poles) {
  using T = TypeParam;
  std::vector<T> xs;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): every run tries the same.
  std::uniform_real_distribution<long double> unit;
  const std::uint64_t each = effort("YOKE_TEST_SAMPLES", 3000) / 50;
  const auto add_around = [&](long double centre, long double reach) {
    for (int k = -4; k <= 4; ++k) xs.push_back(stepped(static_cast<T>(centre), k));
    for (std::uint64_t k = 0; k < each; ++k) {
      const long double nearness = k % 2 == 0 ? 1 : std::exp2(-unit(random) * std::numeric_limits<T>::digits);
      xs.push_back(static_cast<T>(centre + reach * nearness * (2 * unit(random) - 1)));
    }
  };
  for (int whole = -22; whole <= 9; ++whole) {
    add_around(whole, 0.5);
    add_around(whole + 0.375L, 0.125);
    for (const long double side : {-0.5L, 0.5L}) {
      if (whole > -2 || (whole == -2 && side > 0)) continue;
      long double positive = whole;
      long double negative = whole + side;
      for (int step = 0; step < 64; ++step) {
        const long double middle = (positive + negative) / 2;
        (std::lgamma(middle) > 0 ? positive : negative) = middle;
      }
      add_around(negative, negative - whole);
    }
  }
  expect_within_4_ulp<T>(&exact_lgamma, [](const auto& x, const auto& /*y*/) { return lgamma(x); }, xs);
}

TYPED_TEST(maths, ldexp_and_frexp_give_what_the_c_library_does) {
  using T = TypeParam;
  using limits = std::numeric_limits<T>;
  const std::vector<T> xs = arguments<T>(500);
  // A third of the results are subnormal, or nearly.
  const std::vector<T> powers = tabulate<T>(std::ssize(xs), [&](std::int64_t k) -> std::int64_t {
    const T x = xs[static_cast<std::size_t>(k)];
    if (k % 3 == 0 && std::isnormal(x)) return limits::min_exponent - std::ilogb(x) - k % (limits::digits + 4);
    return k % 100 == 1 ? (k % 7 - 3) << 28 : (k * 37 % 4400 - 2200) / (k % 2 == 0 ? 1 : 8);
  });
  const std::vector<T> scaled =
      results_everywhere<T>([](const auto& x, const auto& y) { return ldexp(x, cast<int>(y)); }, xs, powers);
  const std::vector<T> fractions =
      results_everywhere<T>([](const auto& x, const auto& /*y*/) { return frexp(x).first; }, xs, xs);
  const std::vector<T> exponents =
      results_everywhere<T>([](const auto& x, const auto& /*y*/) { return cast<T>(frexp(x).second); }, xs, xs);
  for (std::size_t k = 0; k < xs.size(); ++k) {
    int exponent = 0;
    ASSERT_TRUE(same_bits(scaled[k], std::ldexp(xs[k], static_cast<int>(powers[k])))) << xs[k] << ", " << powers[k];
    ASSERT_TRUE(same_bits(fractions[k], std::frexp(xs[k], &exponent))) << xs[k];
    ASSERT_EQ(exponents[k], std::isfinite(xs[k]) ? exponent : 0) << xs[k];
  }
}

TEST(sincos, reduces_its_angle_once) {
  const auto branches_in = [](const auto& formula) {
    const ir::trace recorded = ir::record_trace([&] {
      const f32 x(detail::record_parameter(ir::scalar::f32));
      span<float>(detail::record_array_parameter(ir::scalar::f32))[0] = formula(x);
    });
    const ir::function kernel = ir::expand_maths(ir::to_function(recorded, {}, {.rank = 0, .arrays = {{4, 0}}}, {}));
    return std::ranges::count(kernel.code, ir::op::if_begin, &ir::instruction::code);
  };
  const auto of_both = branches_in([](const f32& x) {
    const auto [sine, cosine] = sincos(x);
    return sine * cosine;
  });
  EXPECT_EQ(of_both, 1);
  EXPECT_EQ(branches_in([](const f32& x) { return sin(x) * cos(x + 1); }), 2);
}

}  // namespace
}  // namespace yoke::testing
