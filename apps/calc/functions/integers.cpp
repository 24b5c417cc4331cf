// Counting, divisors and bits.

#include <cmath>

#include "calc/functions/family.hpp"

namespace calc {
namespace {

/// x (x - step) (x - 2 step) ..., with that many factors. It stops at an overflow, and before a factor below 1.
f64 falling_product(const f64& x, const f64& count, double step = 1) {
  f64 product = 1;
  f64 k;
  yoke::while_([&] { return k < count && isfinite(product) && x - k * step >= 1; },
               [&] {
                 product *= x - k * step;
                 k += 1;
               });
  return product;
}

/// Each partial result is a whole number, so it is exact as long as it can be.
f64 choices(const f64& n, const f64& k) {
  const f64 count = min(k, n - k);
  f64 product = 1;
  f64 taken;
  yoke::while_([&] { return taken < count && isfinite(product); },
               [&] {
                 taken += 1;
                 const f64 factor = n - count + taken;
                 product = select(product < 0x1p53, round(product * factor / taken), product / taken * factor);
               });
  return product;
}

value factorial(call& c) {
  const f64 n = count_in(c, 0);
  c.fail_if(n > 170, c.follows_excel() ? error::number : error::wrong_type);
  return value::finite(falling_product(n, n));
}

value double_factorial(call& c) {
  const f64 n = whole(c, 0);
  require(c, n >= 0);
  return bounded(c, falling_product(n, n / 2, 2));
}

/// Whole numbers give exact factorials.
value gamma_function(call& c) {
  const f64 x = c.number(0);
  const boolean is_whole = x == floor(x);
  require(c, x > 0 || !is_whole);
  const f64 sign = select(x < 0 && fmod(floor(x), 2.0) != 0, -1.0, 1.0);
  return select(is_whole, falling_product(x - 1, x - 1), sign * exp(lgamma(x)));
}

/// Of k from n, where k is at most n unless they may recur.
std::array<f64, 2> selection(call& c, bool may_recur) {
  const f64 n = count_in(c, 0);
  const f64 k = count_in(c, 1);
  if (!may_recur) require(c, k <= n);
  return {n, k};
}

value combinations(call& c) {
  const auto [n, k] = selection(c, false);
  return choices(n, k);
}

value combinations_with_repeats(call& c) {
  const auto [n, k] = selection(c, c.follows_excel());
  require(c, n > 0 || k == 0);
  return select(n == 0, c.follows_excel() ? 1.0 : 0.0, choices(n + k - 1, k));
}

value permutations(call& c, bool may_recur) {
  const auto [n, k] = selection(c, may_recur);
  return may_recur ? pow(n, k) : falling_product(n, k);
}

f64 common_divisor(const f64& first, const f64& second) {
  f64 a = first;
  f64 b = second;
  yoke::while_([&] { return b > 0; }, [&] { a = std::exchange(b, fmod(a, b)); });
  return a;
}

/// Calls `visit` with the numbers of the lists, which are made whole, and with `otherwise` for each other cell.
void for_each_count(call& c, double otherwise, const std::function<void(const f64&)>& visit) {
  boolean is_negative = false;
  const auto take = [&](const f64& x) {
    is_negative = is_negative || x < 0;
    visit(abs(rounded_down(x)));
  };
  c.check_lists(true);
  for (const operand_set& list : c.operands()) {
    if (list.ranges.empty()) {
      take(c.number(static_cast<std::size_t>(list.members[0] - &c.argument(0))));
    } else {
      c.within().for_each_cell(list,
                               [&](const value& each) { take(select(each.is_number(), each.number, otherwise)); });
    }
  }
  require(c, !is_negative);
}

value greatest_divisor(call& c) {
  f64 divisor;
  for_each_count(c, 0, [&](const f64& x) { divisor = common_divisor(x, divisor); });
  return divisor;
}

value least_multiple(call& c) {
  f64 multiple = 1;
  for_each_count(c, 1, [&](const f64& x) { multiple *= select(x == 0, 0.0, x / common_divisor(multiple, x)); });
  return multiple;
}

value multinomial(call& c) {
  f64 sum;
  f64 ways = 1;
  for_each_count(c, 0, [&](const f64& x) {
    sum += x;
    ways *= choices(sum, x);
  });
  return bounded(c, ways);
}

value has_parity(call& c, double rest) {
  if (!c.follows_excel()) {
    const value given = c.any(0);
    c.fail_if(given.is_text() || given.is_empty(), error::parameter_list);
  }
  const f64 x = c.follows_excel() ? c.number(0) : c.checked(0).number;
  return fmod(rounded_down(abs(x)), 2.0) == rest;
}

f64 bits_in(call& c, std::size_t k) {
  const f64 bits = count_in(c, k);
  require(c, bits < 0x1p48);
  return bits;
}

template <class Operation>
value bitwise(call& c) {
  const i64 a = yoke::cast<std::int64_t>(bits_in(c, 0));
  return value::finite(yoke::cast<double>(Operation()(a, yoke::cast<std::int64_t>(bits_in(c, 1)))));
}

value shifted(call& c, double leftwards) {
  const f64 bits = bits_in(c, 0);
  const f64 places = rounded_down(c.number(1));
  const f64 result = floor(ldexp(bits, yoke::cast<int>(clamp(leftwards * places, -2000.0, 2000.0))));
  if (c.follows_excel()) require(c, abs(places) <= 53 && result < 0x1p48);
  return result;
}

}  // namespace

std::span<const function> integer_functions() {
  static const std::vector<function> all{
      {"FACT", 1, 1, factorial},
      {"FACTDOUBLE", 1, 1, double_factorial},
      {"GAMMA", 1, 1, gamma_function},
      {"COMBIN", 2, 2, combinations},
      {"COMBINA", 2, 2, combinations_with_repeats},
      {"PERMUT", 2, 2, [](call& c) { return permutations(c, false); }},
      {"PERMUTATIONA", 2, 2, [](call& c) { return permutations(c, true); }},
      {"MULTINOMIAL", 1, function::many, multinomial, reads::lists},
      {"GCD", 1, function::many, greatest_divisor, reads::lists},
      {"LCM", 1, function::many, least_multiple, reads::lists},
      {"ISEVEN", 1, 1, [](call& c) { return has_parity(c, 0); }},
      {"ISODD", 1, 1, [](call& c) { return has_parity(c, 1); }},
      {"BITAND", 2, 2, bitwise<std::bit_and<>>},
      {"BITOR", 2, 2, bitwise<std::bit_or<>>},
      {"BITXOR", 2, 2, bitwise<std::bit_xor<>>},
      {"BITLSHIFT", 2, 2, [](call& c) { return shifted(c, 1); }},
      {"BITRSHIFT", 2, 2, [](call& c) { return shifted(c, -1); }},
  };
  return all;
}

}  // namespace calc
