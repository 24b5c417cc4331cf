// The interpreter is the other executors' oracle, so here it is held to plain C++: each formula is written once, and
// run both traced and untraced.

#include <algorithm>
#include <bit>
#include <limits>
#include <random>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

template <class T>
std::vector<T> samples(std::uint64_t seed) {
  using limits = std::numeric_limits<T>;
  std::mt19937_64 random(seed);
  std::vector<T> edges{T{0}, T{1}, T{2}, static_cast<T>(-1), limits::min(), limits::max(), limits::lowest()};
  if constexpr (std::is_floating_point_v<T>) {
    edges.insert(edges.end(), {-T{0}, T{0.5}, T{-2.5}, limits::infinity(), limits::quiet_NaN(), limits::denorm_min()});
  }
  return tabulate<T>(3000, [&](auto) {
    if (random() % 3 == 0) return edges[random() % edges.size()];
    const auto number = static_cast<std::int64_t>(random()) >> (random() % 64);
    return std::is_floating_point_v<T> ? static_cast<T>(static_cast<double>(number) / 64) : static_cast<T>(number);
  });
}

constexpr auto always = [](auto, auto) { return true; };

/// `defined` says for which operands plain C++ has a result.
template <class A, class B, class Formula, class Defined = decltype(always)>
void expect_as_in_cpp(const Formula& formula, const Defined& defined = always, int line = __builtin_LINE()) {
  const scoped_variable check("YOKE_CHECK", "1");
  const std::vector<A> as = samples<A>(1);
  const std::vector<B> bs = samples<B>(2);
  using result = decltype(formula(A(), B()));
  static_assert(std::is_same_v<decltype(formula(var<A>(), var<B>())), var<result>>);
  buffer<result> out(as.size());
  parallel_for(as.size(), [&](auto i) { out[i] = formula(view{as}[i], view{bs}[i]); });
  const std::vector<result> got = out.to_vector();
  int compared = 0;
  for (std::size_t k = 0; k < got.size(); ++k) {
    if (!defined(as[k], bs[k])) continue;
    ++compared;
    ASSERT_TRUE(same_bits<result>(got[k], formula(as[k], bs[k])))
        << "line " << line << ": " << +as[k] << ", " << +bs[k];
  }
  EXPECT_GT(compared, 100) << "line " << line;
}

template <class T>
class interpreter_on_integers : public ::testing::Test {};
using integers = ::testing::Types<std::int8_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;
TYPED_TEST_SUITE(interpreter_on_integers, integers, );

TYPED_TEST(interpreter_on_integers, agrees_with_plain_cpp) {
  using T = TypeParam;
  using promoted = decltype(+T());
  const auto no_overflow = [](T a, T b) {
    promoted unused = 0;
    return std::is_unsigned_v<promoted> ||
           (!__builtin_mul_overflow(a, b, &unused) && !__builtin_add_overflow(a, b, &unused) &&
            !__builtin_sub_overflow(a, b, &unused) && +a != std::numeric_limits<promoted>::min());
  };
  expect_as_in_cpp<T, T>([](auto a, auto b) { return (a * b) ^ (a + b) ^ -a; }, no_overflow);
  expect_as_in_cpp<T, T>([](auto a, auto b) { return a - b; }, no_overflow);
  const auto divides = [&](T a, T b) { return b != 0 && (b != static_cast<T>(-1) || no_overflow(a, b)); };
  expect_as_in_cpp<T, T>([](auto a, auto b) { return a / b; }, divides);
  expect_as_in_cpp<T, T>([](auto a, auto b) { return a % b; }, divides);
  expect_as_in_cpp<T, T>([](auto a, auto b) { return (a & ~b) ^ (a | b >> 1); });
  expect_as_in_cpp<T, int>([](auto a, auto b) { return (a << (b & 31)) ^ (a >> (b & 15)); });
  expect_as_in_cpp<T, T>([](auto a, auto b) {
    return (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a != b) + 16 * (a > b) + 32 * (a >= b) + 64 * (a && !b) +
           128 * (a || b);
  });
  expect_as_in_cpp<T, T>([](auto a, auto b) {
    if constexpr (detail::traced<decltype(a)>) {
      return min(a, b) ^ max(a, b) >> 1;
    } else {
      return std::min(a, b) ^ std::max(a, b) >> 1;
    }
  });
  expect_as_in_cpp<std::make_unsigned_t<T>, std::int8_t>([](auto a, auto b) {
    using std::rotl;
    return rotl(a, b);
  });
  expect_as_in_cpp<std::make_unsigned_t<T>, std::int8_t>([](auto a, auto b) {
    using std::popcount;
    return popcount(a) + b;
  });
}

template <class T>
class interpreter_on_floats : public ::testing::Test {};
using floats = ::testing::Types<float, double>;
TYPED_TEST_SUITE(interpreter_on_floats, floats, );

TYPED_TEST(interpreter_on_floats, agrees_with_plain_cpp) {
  using T = TypeParam;
  using std::abs, std::ceil, std::copysign, std::floor, std::fma, std::isnan, std::round, std::sqrt, std::trunc;
  expect_as_in_cpp<T, T>([](auto a, auto b) { return a * b + a; });
  expect_as_in_cpp<T, T>([](auto a, auto b) { return -a / b - b; });
  expect_as_in_cpp<T, T>([](auto a, auto b) { return fma(a, b, -(a * b)); });
  expect_as_in_cpp<T, T>([](auto a, auto b) { return copysign(sqrt(abs(a)), b); });
  expect_as_in_cpp<T, T>([](auto a, auto b) { return floor(a) - ceil(b); });
  expect_as_in_cpp<T, T>([](auto a, auto b) { return round(a) * trunc(b); });
  expect_as_in_cpp<T, T>(
      [](auto a, auto b) { return (a < b) + 2 * (a >= b) + 4 * (a == b) + 8 * (a != b) + 16 * isnan(a); });
  expect_as_in_cpp<T, T>([](auto a, auto b) {
    if constexpr (detail::traced<decltype(a)>) {
      return min(a, b) / max(a, b);
    } else {
      return std::min(a, b) / std::max(a, b);
    }
  });
}

template <class From, class To>
void expect_conversion_as_in_cpp() {
  const auto convert = [](auto a, auto) {
    if constexpr (detail::traced<decltype(a)>) {
      return cast<To>(a);
    } else {
      return static_cast<To>(a);
    }
  };
  expect_as_in_cpp<From, int>(convert, [](From a, int) {
    using limits = std::numeric_limits<To>;
    const auto number = static_cast<long double>(a);
    return !std::is_floating_point_v<From> || !std::is_integral_v<To> || std::is_same_v<To, bool> ||
           (number > limits::lowest() - 1.0L && number < limits::max() + 1.0L);
  });
}

template <class From>
void expect_conversions_as_in_cpp() {
  expect_conversion_as_in_cpp<From, bool>();
  expect_conversion_as_in_cpp<From, std::int16_t>();
  expect_conversion_as_in_cpp<From, std::uint64_t>();
  expect_conversion_as_in_cpp<From, float>();
  expect_conversion_as_in_cpp<From, double>();
}

TEST(interpreter, converts_as_plain_cpp_does) {
  expect_conversions_as_in_cpp<std::int8_t>();
  expect_conversions_as_in_cpp<std::uint64_t>();
  expect_conversions_as_in_cpp<float>();
  expect_conversions_as_in_cpp<double>();
}

}  // namespace
}  // namespace yoke::testing
