// Traced values mean what they would in C++.

#include <bit>
#include <limits>
#include <utility>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

template <class A, class B>
constexpr bool promotes_as_cpp =  // NOLINTNEXTLINE(misc-redundant-expression): every clause is true.
    std::is_same_v<decltype(var<A>() + var<B>()), var<decltype(A() + B())>> &&
    std::is_same_v<decltype(A() * var<B>()), var<decltype(A() * B())>> &&
    std::is_same_v<decltype(select(true, var<A>(), B())), var<std::common_type_t<A, B>>> &&
    std::is_same_v<decltype(-var<A>()), var<decltype(-A())>> && std::is_same_v<decltype(var<A>() < B()), boolean>;

template <class... Types>
struct all_pairs {
  template <class A>
  static constexpr bool with = (promotes_as_cpp<A, Types> && ...);
  static constexpr bool promote = (with<Types> && ...);
};
static_assert(all_pairs<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                        std::int64_t, std::uint64_t, float, double>::promote);
static_assert(std::is_same_v<decltype(u8() << u64()), i32>);
static_assert(std::is_same_v<decltype(sqrt(i32())), f64>);

YOKE_SUITE_ON_EVERY_EXECUTOR(values);

TEST_P(values, a_negated_truth_is_minus_one_as_a_float_too) {
  const std::vector<int> numbers{0, 5};
  std::vector<float> shorts(2);
  std::vector<double> longs(2);
  parallel_for(2, [&](auto i) {
    const i32 minus = -cast<int>(view{numbers}[i] > 0 || view{shorts}[i] > 0);
    view{shorts}[i] = cast<float>(minus);
    view{longs}[i] = cast<double>(minus);
  });
  EXPECT_THAT(shorts, ElementsAre(0, -1));
  EXPECT_THAT(longs, ElementsAre(0, -1));
}

TEST_P(values, integer_operations_on_the_bits_of_a_nan_are_exact) {
  const auto expect_exact = []<class Real, class Bits>(Real, Bits nan) {
    constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
    const std::vector<Real> in{std::bit_cast<Real>(nan)};
    std::vector<Real> reals(3);
    std::vector<Bits> cleared(1);
    parallel_for(1, [&](auto i) {
      const var<Real> x = view{in}[i];
      view{cleared}[i] = bit_cast<Bits>(x) & ~sign;
      view{reals}[0] = abs(x);
      view{reals}[1] = bit_cast<Real>(bit_cast<Bits>(x) ^ sign);
      view{reals}[2] = copysign(x, Real{1});
    });
    EXPECT_THAT((std::array{cleared[0], std::bit_cast<Bits>(reals[1]), std::bit_cast<Bits>(reals[2])}),
                Each(nan & ~sign));
  };
  expect_exact(0.0F, std::uint32_t{0xffc12345});
  expect_exact(0.0, std::uint64_t{0xfff8000000012345});
}

TEST_P(values, a_choice_between_a_number_and_a_constant_zero_keeps_the_sign_that_it_chose) {
  const std::vector<float> xs{0.0F, -0.0F, 1, -1, std::nanf("")};
  const auto choices = [](auto x, auto choose) {
    using number = decltype(x);
    return std::array<number, 10>{-choose(x > 0, 0.0F, x), choose(x > 0, 0.0F, -x), choose(x < 0, x, 0.0F),
                                  choose(x > 0, x, 0.0F),  choose(x < 0, x, -0.0F), choose(x > 0, x, -0.0F),
                                  choose(x >= 0, 0.0F, x), choose(x <= 0, 0.0F, x), choose(x < 0, 0.0F, x),
                                  choose(x > 0, -0.0F, x)};
  };
  for (std::size_t k = 0; k < 10; ++k) {
    std::vector<float> chosen(xs.size());
    parallel_for(xs.size(), [&](auto i) {
      view{chosen}[i] = choices(f32(view{xs}[i]), [](auto c, auto a, auto b) { return select(c, a, b); })[k];
    });
    for (std::size_t at = 0; at < xs.size(); ++at)
      EXPECT_TRUE(same_bits(chosen[at], choices(xs[at], [](bool c, float a, float b) { return c ? a : b; })[k]))
          << k << ", " << xs[at];
  }
}

TEST_P(values, saxpy_leaves_the_users_memory_up_to_date) {
  std::vector<float> xs = counting<float>(1009);
  std::vector<float> ys(xs.size(), 0.5F);
  const view x{xs};
  const view y{ys};
  const float a = 2;
  parallel_for(xs.size(), [&](auto i) { y[i] = a * x[i] + y[i]; });
  EXPECT_EQ(ys, tabulate<float>(1009, [](auto i) { return 2.0 * static_cast<double>(i) + 0.5; }));
}

TEST_P(values, auto_copies_an_element_and_a_reference_refers_to_it) {
  buffer data(counting(50, 100));
  buffer<int> seen(50);
  parallel_for(50, [&](auto i) {
    auto copy = data[i];
    auto& reference = data[i];
    reference += 1000;
    copy += 1;
    data[i] += 10000;
    seen[i] = reference - copy;
  });
  EXPECT_EQ(data.to_vector(), counting(50, 11100));
  EXPECT_THAT(seen.to_vector(), Each(10999));
}

TEST_P(values, a_reference_keeps_the_index_that_it_was_made_with) {
  buffer<int> out(40);
  parallel_for(20, [&](auto i) {
    i64 at = 2 * i;
    auto& first = out[at];
    ++at;
    first = 1;
    out[at] = 2;
  });
  EXPECT_EQ(out.to_vector(), tabulate<int>(40, [](auto k) { return k % 2 + 1; }));
}

TEST_P(values, std_swap_exchanges_elements_and_variables) {
  buffer a(counting(33, 0));
  buffer b(counting(33, 100));
  parallel_for(33, [&](auto i) {
    std::swap(a[i], b[i]);
    i32 t = 7;
    if_(i % 2 == 1, [&] { std::swap(t, b[i]); });
    a[i] += 1000 * t;
  });
  EXPECT_EQ(a.to_vector(), tabulate<int>(33, [](auto i) { return 100 + i + 1000 * (i % 2 == 1 ? i : 7); }));
  EXPECT_EQ(b.to_vector(), tabulate<int>(33, [](auto i) { return i % 2 == 1 ? 7 : i; }));
}

TEST_P(values, mixed_types_convert_as_in_cpp) {
  buffer<double> out(6);
  buffer<std::uint8_t> byte(std::vector<std::uint8_t>{200});
  parallel_for(1, [&](auto i) {
    u8 small = byte[i];
    out[0] = small + small;
    small += small;
    out[1] = small;
    out[2] = cast<int>(i) - 1 < 1U;
    out[3] = ~byte[i];
    out[4] = (i + 7) / 2 * 0.5F;
    out[5] = cast<float>(i) + 0.1F + 0.2;
  });
  EXPECT_THAT(out.to_vector(), ElementsAre(400, 144, 0, -201, 1.5, double{0.1F} + 0.2));
}

TEST_P(values, what_cpp_leaves_undefined_has_its_documented_result) {
  using limits = std::numeric_limits<int>;
  const buffer in(std::vector{limits::min(), limits::max(), -1, 0, 33, 7});
  const buffer real(std::vector{1e20F, -1e20F, std::numeric_limits<float>::quiet_NaN()});
  buffer<std::int64_t> out(13);
  parallel_for(1, [&](auto) {
    const std::array<i64, 13> results{in[1] + 1,
                                      in[0] / in[2],
                                      in[0] % in[2],
                                      in[5] / in[3],
                                      in[5] % in[3],
                                      in[5] << in[4],
                                      in[0] >> in[2],
                                      abs(in[0]),
                                      cast<int>(real[0]),
                                      cast<int>(real[1]),
                                      cast<int>(real[2]),
                                      cast<std::uint8_t>(real[0]),
                                      cast<std::uint32_t>(real[1])};
    for (std::size_t k = 0; k < results.size(); ++k) out[k] = results[k];
  });
  EXPECT_THAT(out.to_vector(), ElementsAre(limits::min(), limits::min(), 0, 0, 7, 14, -1, limits::min(), limits::max(),
                                           limits::min(), 0, 255, 0));
}

TEST_P(values, a_product_and_a_sum_are_not_fused) {
  const float x = 1 + 0x1p-12F;
  const buffer in(std::vector<float>(40, x));
  buffer<float> plain(40);
  buffer<float> fused(40);
  parallel_for(40, [&](auto i) {
    plain[i] = in[i] * in[i] - (1 + 0x1p-11F);
    fused[i] = fma(in[i], in[i], -(1 + 0x1p-11F));
  });
  EXPECT_THAT(plain.to_vector(), Each(0.0F));
  EXPECT_THAT(fused.to_vector(), Each(0x1p-24F));
}

TEST_P(values, a_sum_of_floats_keeps_its_order_in_memory_and_in_a_variable) {
  constexpr std::int64_t rows = 5;
  constexpr std::int64_t columns = 300;
  const auto bytes = tabulate<std::uint8_t>(rows * columns, [](auto k) { return k * k; });
  std::vector<float> sums(rows, 1e7F);
  std::vector<float> expected = sums;
  for (std::size_t k = 0; k < bytes.size(); ++k) expected[k / columns] += static_cast<float>(bytes[k]) * 0.3F;
  parallel_for(rows, [&](auto row) {
    for_(0, columns, [&](auto k) { view{sums}[row] += view{bytes}[row * columns + k] * 0.3F; });
  });
  EXPECT_EQ(sums, expected);
  parallel_for(rows, [&](auto row) {
    f32 sum = 1e7F;
    for_(0, columns, [&](auto k) { sum += view{bytes}[row * columns + k] * 0.3F; });
    view{sums}[row] = sum;
  });
  EXPECT_EQ(sums, expected);
}

TEST_P(values, float_literals_arrive_bit_for_bit) {
  const std::vector<float> narrow{0.1F, -0.0F, 1e-45F, 3.4028235e38F, 16777217.0F, 1.0000001F, HUGE_VALF};
  const std::vector<double> broad{0.1, -0.0, 5e-324, 1.7976931348623157e308, 1.0 / 3, 1.0000000000000002, -HUGE_VAL};
  buffer<std::uint32_t> narrow_bits(narrow.size());
  buffer<std::uint64_t> broad_bits(broad.size());
  parallel_for(1, [&](auto) {
    for (std::size_t k = 0; k < narrow.size(); ++k) {
      narrow_bits.all().as<float>()[k] = narrow[k];
      broad_bits.all().as<double>()[k] = broad[k];
    }
  });
  for (std::size_t k = 0; k < narrow.size(); ++k) {
    EXPECT_EQ(narrow_bits.to_vector()[k], std::bit_cast<std::uint32_t>(narrow[k]));
    EXPECT_EQ(broad_bits.to_vector()[k], std::bit_cast<std::uint64_t>(broad[k]));
  }
}

TEST_P(values, booleans_and_enumerations_can_be_stored) {
  enum class colour : std::uint16_t { red = 3, green = 400 };
  buffer<bool> odd(19);
  buffer<colour> colours(19);
  parallel_for(19, [&](auto i) {
    odd[i] = i % 2 * 256;
    colours[i] = select(odd[i], 400, 3);
  });
  EXPECT_EQ(odd.to_vector(), tabulate<bool>(19, [](auto i) { return i % 2; }));
  EXPECT_EQ(colours.to_vector(), tabulate<colour>(19, [](auto i) { return i % 2 == 1 ? 400 : 3; }));
}

struct complex {
  f32 re, im;
};
complex operator*(const complex& a, const complex& b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }

TEST_P(values, structs_functions_and_containers_of_traced_values_work) {
  buffer<float> out(20);
  parallel_for(20, [&](auto i) {
    std::vector<complex> powers{{0, cast<float>(i)}};
    for (int k = 0; k < 3; ++k) powers.push_back(powers.back() * powers.front());
    complex z = powers[1];
    if_(i > 9, [&] { z = powers[3]; });
    out[i] = z.re;
  });
  EXPECT_EQ(out.to_vector(), tabulate<float>(20, [](auto i) { return i > 9 ? i * i * i * i : -i * i; }));
}

template <class T>
void expect_bit_counts_and_high_products() {
  using limits = std::numeric_limits<T>;
  using plain = std::make_unsigned_t<T>;
  std::vector<T> xs{0, 1, limits::min(), limits::max(), static_cast<T>(-1), 96};
  for (std::uint64_t k = 1; xs.size() < 40; ++k)
    xs.push_back(static_cast<T>(static_cast<plain>(k * 0x9e3779b97f4a7c15) >> k % 8 << k % 5));
  const auto count = std::ssize(xs);
  const view x{xs};
  buffer<T> products(xs.size() * xs.size());
  buffer<int> zeros(products.size());
  parallel_for(range2{count, count}, [&](auto row, auto col) {
    products[row * count + col] = mul_hi(x[row], x[col]) ^ mul_hi(x[row], x[row]);
    zeros[row * count + col] = 100 * countl_zero(x[col]) + countr_zero(x[col]);
  });
  const auto at = [&](std::int64_t k) { return xs[static_cast<std::size_t>(k)]; };
  const auto high = [](T a, T b) { return static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b) >> 8 * sizeof(T); };
  EXPECT_EQ(products.to_vector(), tabulate<T>(count * count, [&](auto k) {
              return high(at(k / count), at(k % count)) ^ high(at(k / count), at(k / count));
            }));
  EXPECT_EQ(zeros.to_vector(), tabulate<int>(count * count, [&](auto k) {
              const auto bits = static_cast<plain>(at(k % count));
              return 100 * std::countl_zero(bits) + std::countr_zero(bits);
            }));
}

/// Ways to meet one bound twice, in C++ or in a kernel.
template <class Number>
auto bounded_twice(Number x, float at, const auto& choose, const auto& assign_if) {
  const auto most = [&](Number a, Number b) {
    if constexpr (std::is_same_v<Number, float>)
      return std::max(a, b);
    else
      return max(a, b);
  };
  const auto least = [&](Number a, Number b) { return choose(b < a, b, a); };
  const Number bound = at;
  const Number raised = choose(x < bound, bound, x);
  Number in_branches = x;
  assign_if(in_branches < bound, in_branches, bound);
  assign_if(!(in_branches > bound), in_branches, bound);
  Number from_bound = bound;
  assign_if(raised > bound, from_bound, raised);
  return std::array<Number, 10>{most(bound, most(x, bound)),
                                least(bound, least(x, bound)),
                                most(most(bound, x), bound),
                                least(-bound, -most(x, bound)),
                                choose(raised > bound, raised, bound),
                                choose(raised >= bound, raised, bound),
                                choose(!(raised > bound), bound, raised),
                                choose(raised <= bound, bound, raised),
                                in_branches,
                                from_bound};
}

TEST_P(values, a_second_bound_at_the_same_constant_still_drops_a_nan_and_a_zeros_sign) {
  using limits = std::numeric_limits<float>;
  const std::vector<float> xs{limits::quiet_NaN(),   -0.0F,     0.0F,      limits::denorm_min(),
                              -limits::denorm_min(), 5,         -5,        7,
                              limits::max(),         HUGE_VALF, -HUGE_VALF};
  static constexpr std::array bounds{0.0F, 5.0F, limits::denorm_min(), limits::max(), -HUGE_VALF};
  constexpr std::size_t ways = 10;
  std::vector<float> got(xs.size() * bounds.size() * ways);
  parallel_for(xs.size(), [&](auto i) {
    const auto choose = [](auto holds, f32 a, f32 b) { return select(holds, a, b); };
    const auto assign_if = [](auto holds, f32& to, f32 from) { if_(holds, [&] { to = from; }); };
    i64 at = i * bounds.size() * ways;
    for (const float bound : bounds) {
      for (const f32& each : bounded_twice<f32>(view{xs}[i], bound, choose, assign_if)) view{got}[at++] = each;
    }
  });
  const auto choose = [](bool holds, float a, float b) { return holds ? a : b; };
  const auto assign_if = [](bool holds, float& to, float from) { to = holds ? from : to; };
  for (std::size_t at = 0; at < got.size(); ++at) {
    const float x = xs[at / ways / bounds.size()];
    const float bound = bounds[at / ways % bounds.size()];
    EXPECT_TRUE(same_bits(got[at], bounded_twice(x, bound, choose, assign_if)[at % ways]))
        << "way " << at % ways << " of " << x << " and " << bound;
  }
}

TEST_P(values, a_cast_to_unsigned_drops_a_nan_that_a_bound_at_zero_has_kept) {
  const std::vector<double> xs{std::nan(""), -3, 7.5, 1e9};
  std::vector<double> raised(xs.size());
  std::vector<std::uint32_t> direct(xs.size());
  std::vector<std::uint32_t> through_memory(xs.size());
  parallel_for(xs.size(), [&](auto i) { view{direct}[i] = cast<std::uint16_t>(max(f64(view{xs}[i]), 0.0)); });
  parallel_for(xs.size(), [&](auto i) {
    view{raised}[i] = max(f64(view{xs}[i]), 0.0);
    view{through_memory}[i] = cast<std::uint16_t>(f64(view{raised}[i]));
  });
  EXPECT_THAT(direct, ElementsAre(0, 0, 7, 65535));
  EXPECT_EQ(through_memory, direct);
}

TEST_P(values, a_bound_that_is_constant_only_once_its_loop_is_unrolled_drops_a_nan) {
  const std::vector<float> xs{std::nanf(""), -3, 7};
  std::vector<float> outer(xs.size());
  std::vector<std::uint32_t> inner(xs.size());
  parallel_for(xs.size(), [&](auto i) {
    f32 highest = 0.0F;
    for_(0, 1, [&](auto k) {
      highest = max(highest, max(f32(view{xs}[i + k]), 0.0F));
      view{inner}[i] = cast<std::uint16_t>(max(f32(view{xs}[i]), cast<float>(k)));
    });
    view{outer}[i] = highest;
  });
  EXPECT_THAT(outer, ElementsAre(0, 0, 7));
  EXPECT_THAT(inner, ElementsAre(0, 0, 7));
}

TEST_P(values, a_magnitude_above_zero_says_nothing_of_the_sign) {
  const std::vector<float> xs{-3, 0, 4};
  const auto results_of = [&](const auto& formula) {
    std::vector<float> got(xs.size());
    parallel_for(xs.size(), [&](auto i) { view{got}[i] = formula(f32(view{xs}[i])); });
    return got;
  };
  const auto magnitudes = ElementsAre(3, 0, 4);
  EXPECT_THAT(results_of([](f32 x) { return abs(select(abs(x) > 0.0F, x, 0.0F)); }), magnitudes);
  EXPECT_THAT(results_of([](f32 x) { return abs(select(abs(x) <= 0.0F, 0.0F, x)); }), magnitudes);
  EXPECT_THAT(results_of([](f32 x) { return hypot(x, f32(0.0F)); }), magnitudes);
  EXPECT_THAT(results_of([](f32 x) {
                f32 sign;
                if_(abs(x) > 0.0F, [&] { sign = select(x < 0.0F, -1.0F, 1.0F); });
                return sign;
              }),
              ElementsAre(-1, 0, 1));
  // The zero shows only once the loop is unrolled.
  EXPECT_THAT(results_of([](f32 x) {
                f32 sum;
                for_(0, 3, [&](auto k) { sum += abs(select(abs(x) > cast<float>(k), x, cast<float>(k))); });
                return sum;
              }),
              ElementsAre(9, 3, 12));
}

// The random kernels have every width.
TEST_P(values, a_rotation_takes_its_count_modulo_the_width) {
  constexpr std::uint64_t bits = 0x0123456789abcdef;
  const auto counts = tabulate<int>(400, [](auto k) { return k - 200; });
  std::vector<std::uint64_t> left(counts.size(), bits);
  std::vector<std::uint64_t> right = left;
  parallel_for(counts.size(), [&](auto i) {
    view{left}[i] = rotl(view{left}[i], view{counts}[i]);
    view{right}[i] = rotl(view{right}[i], -view{counts}[i]);
  });
  EXPECT_EQ(left, tabulate<std::uint64_t>(400, [&](auto k) { return std::rotl(bits, static_cast<int>(k - 200)); }));
  EXPECT_EQ(right, tabulate<std::uint64_t>(400, [&](auto k) { return std::rotr(bits, static_cast<int>(k - 200)); }));
}

// A device's compiler makes one instruction of it.
TEST_P(values, swaps_of_ever_smaller_halves_reverse_the_bits) {
  std::vector<std::uint32_t> xs{1, 0x12345678, 0xffff0000};
  parallel_for(xs.size(), [&](auto i) {
    u32 x = view{xs}[i];
    for (unsigned shift = 16, low = 0xffff; shift > 0; shift /= 2, low ^= low << shift)
      x = (x >> shift & low) | (x & low) << shift;
    view{xs}[i] = x;
  });
  EXPECT_THAT(xs, ElementsAre(0x80000000, 0x1e6a2c48, 0xffff));
}

TEST_P(values, zeros_are_counted_and_high_products_taken_in_the_operands_own_width) {
  static_assert(std::is_same_v<decltype(mul_hi(u8(), u8())), u8> && std::is_same_v<decltype(mul_hi(u64(), 3)), u64>);
  expect_bit_counts_and_high_products<std::int8_t>();
  expect_bit_counts_and_high_products<std::uint32_t>();
  expect_bit_counts_and_high_products<std::int64_t>();
  expect_bit_counts_and_high_products<std::uint64_t>();
}

TEST_P(values, numbers_are_classified_and_taken_apart) {
  using limits = std::numeric_limits<float>;
  const buffer in(std::vector{-12.0F, limits::max(), limits::denorm_min(), -limits::infinity(), limits::quiet_NaN()});
  buffer<int> kinds(5);
  buffer<int> exponents(5);
  buffer<float> scaled(5);
  parallel_for(5, [&](auto i) {
    kinds[i] = 10 * isinf(in[i]) + isfinite(in[i]);
    i32 exponent;
    const f32 fraction = frexp(in[i], &exponent);
    exponents[i] = exponent;
    scaled[i] = select(i == 4, ldexp(1.0F, ~u64()), ldexp(fraction, exponent));
  });
  EXPECT_THAT(kinds.to_vector(), ElementsAre(1, 1, 1, 10, 0));
  EXPECT_THAT(exponents.to_vector(), ElementsAre(4, 128, -148, 0, 0));
  EXPECT_THAT(scaled.to_vector(),
              ElementsAre(-12, limits::max(), limits::denorm_min(), -limits::infinity(), limits::infinity()));
}

TEST_P(values, a_sine_and_a_cosine_are_right_in_one_block_and_in_different_ones) {
  const buffer angles(std::vector{0.5F, -2.0F, 4.0F, 1e20F});
  buffer<float> out(12);
  parallel_for(4, [&](auto i) {
    const f32 angle = angles[i];
    if_(i % 2 == 0, [&] { out[3 * i] = sin(angle); }).else_([&] { out[3 * i] = cos(angle); });
    sincos(angle, &out[3 * i + 1], &out[3 * i + 2]);
  });
  const auto expected = tabulate<float>(12, [all = angles.to_vector()](auto k) {
    const float angle = all[static_cast<std::size_t>(k / 3)];
    return k % 3 == 1 || k % 6 == 0 ? std::sin(angle) : std::cos(angle);
  });
  EXPECT_THAT(out.to_vector(), ::testing::Pointwise(::testing::FloatEq(), expected));
}

}  // namespace
}  // namespace yoke::testing
