#include <cfloat>
#include <cmath>
#include <numbers>

#include "calc/functions.hpp"

namespace calc {
namespace {

using std::numbers::pi;

/// Operands are traced in a fixed order, which C++ would not promise within one expression.
std::pair<f64, f64> both(call& c) { return {c.number(0), c.number(1)}; }

value quotient(call& c) {
  const auto [a, b] = both(c);
  c.fail_if(b == 0, error::division_by_zero);
  return a / b;
}

/// A negative number has odd roots. A result too small for full precision is an error.
value power(call& c) {
  const auto [base, exponent] = both(c);
  const f64 root = round(1 / exponent);
  const boolean is_odd_root = base < 0 && root / 2 != floor(root / 2) && nearly_equal(1 / root, exponent);
  const f64 result = c.constant(1) == 2
                         ? base * base
                         : select(is_odd_root, -1.0, 1.0) * pow(select(is_odd_root, -base, base), exponent);
  c.fail_if(abs(result) < DBL_MIN && base != 0, error::number);
  return result;
}

value modulo(call& c) {
  const auto [a, b] = both(c);
  const f64 rest = difference(a, floor(snapped(a / b)) * b);
  c.fail_if(b == 0, error::division_by_zero);
  c.fail_if(!select(b > 0, rest >= 0 && rest < b, rest <= 0 && rest > b), error::wrong_type);
  return rest;
}

/// `to_whole` rounds a number that is not negative.
value to_places(call& c, f64 (*to_whole)(const f64& x, const f64& places)) {
  static const yoke::table<double> powers_of_ten = [] {
    std::vector<double> powers(DBL_MAX_10_EXP + 1);
    for (int k = 0; double& each : powers) each = std::pow(10.0, k++);
    return yoke::table<double>(powers);
  }();
  const f64 x = c.number(0);
  const f64 places = trunc(snapped(c.number(1, 0)));
  c.fail_if(places < INT16_MIN || places > INT16_MAX, error::invalid_argument);
  const f64 scale = powers_of_ten[yoke::cast<int>(min(abs(places), DBL_MAX_10_EXP))];
  const f64 scaled = select(places < 0, abs(x) / scale, abs(x) * scale);
  const f64 whole = to_whole(scaled, places);
  return select(scaled < 0x1p52, copysign(select(places < 0, whole * scale, whole / scale), x), x);
}

f64 nearest(const f64& x, const f64& places) { return select(places == 0, round(x), floor(snapped(x + 0.5))); }

/// Before it rounds up or down, Calc takes a number to 12 digits.
f64 tidied(const f64& x, const f64& places) { return select(places < 12, snapped(x, 12), snapped(x)); }

f64 positive(call& c, std::size_t k, double otherwise = 0) {
  const f64 x = c.number(k, otherwise);
  c.fail_if(x <= 0, error::invalid_argument);
  return x;
}

value logarithm(call& c) {
  const f64 x = positive(c, 0);
  const f64 base = positive(c, 1, 10);
  c.fail_if(base == 1, error::invalid_argument);
  // Whole powers of the base are exact, so that INT(LOG10(1000)) is 3.
  const f64 result = log(x) / log(base);
  return select(nearly_equal(result, round(result)) && pow(base, round(result)) == x, round(result), result);
}

f64 angle(call& c) {
  const f64 x = c.number(0);
  c.fail_if(abs(x) > 0x1p65, error::wrong_type);
  return x;
}

value fisher(call& c) {
  const f64 x = c.number(0);
  c.fail_if(abs(x) >= 1, error::invalid_argument);
  return atanh(x);
}

value hyperbolic_sine(call& c) {
  const f64 x = c.number(0);
  const f64 half = expm1(abs(x) / 2);
  return copysign((half + half / (half + 1)) / 2 * (half + 1 + 1 / (half + 1)), x);
}

value hyperbolic_cosine(call& c) {
  const f64 root = exp(abs(c.number(0)) / 2);
  return root / 2 * root + 0.5 / root / root;
}

/// An inverse hyperbolic function of x, which is `log1p(near_zero)` until that would overflow.
f64 area(const f64& x, const f64& near_zero) { return select(x > 1e8, log(x) + std::numbers::ln2, log1p(near_zero)); }

value area_sine(call& c) {
  const f64 x = c.number(0);
  return copysign(area(abs(x), abs(x) + x * x / (1 + sqrt(1 + x * x))), x);
}

value area_cosine(call& c) {
  const f64 x = c.number(0);
  c.fail_if(x < 1, error::invalid_argument);
  return area(x, x - 1 + sqrt((x - 1) * (x + 1)));
}

value square_root(call& c) {
  const f64 x = c.number(0);
  c.fail_if(x < 0, error::invalid_argument);
  return value::finite(sqrt(x));
}

template <class Operation>
value binary(call& c, Operation operation) {
  const auto [a, b] = both(c);
  return operation(a, b);
}

}  // namespace

std::span<const function> maths_functions() {
  using x = const f64&;
  static const std::vector<function> all{
      {"+", 2, 2, [](call& c) { return binary(c, [](x a, x b) { return difference(a, -b); }); }},
      {"-", 2, 2, [](call& c) { return binary(c, difference); }},
      {"*", 2, 2, [](call& c) { return binary(c, std::multiplies()); }},
      {"/", 2, 2, quotient},
      {"^ POWER", 2, 2, power},
      {"-x", 1, 1, [](call& c) { return value::finite(-c.number(0)); }},
      {"%", 1, 1, [](call& c) { return value::finite(c.number(0) / 100); }},
      {"ABS", 1, 1, [](call& c) { return value::finite(abs(c.number(0))); }},
      {"SIGN", 1, 1, [](call& c) { return value::finite(clamp(c.number(0) * DBL_MAX * DBL_MAX, -1.0, 1.0)); }},
      {"INT", 1, 1, [](call& c) { return value::finite(floor(snapped(c.number(0)))); }},
      {"MOD", 2, 2, modulo},
      {"ROUND", 1, 2, [](call& c) { return to_places(c, nearest); }},
      {"ROUNDUP", 1, 2, [](call& c) { return to_places(c, [](x a, x places) { return ceil(tidied(a, places)); }); }},
      {"ROUNDDOWN", 1, 2, [](call& c) { return to_places(c, [](x a, x places) { return floor(tidied(a, places)); }); }},
      {"TRUNC", 1, 2, [](call& c) { return to_places(c, [](x a, x /*places*/) { return floor(snapped(a)); }); }},
      {"SQRT", 1, 1, square_root},
      {"EXP", 1, 1, [](call& c) -> value { return exp(c.number(0)); }},
      {"LN", 1, 1, [](call& c) { return value::finite(log(positive(c, 0))); }},
      {"LOG", 1, 2, logarithm},
      {"LOG10", 1, 1, logarithm},
      {"PI", 0, 0, [](call& /*c*/) { return value::finite(pi); }},
      {"DEGREES", 1, 1, [](call& c) -> value { return c.number(0) / pi * 180; }},
      {"RADIANS", 1, 1, [](call& c) -> value { return c.number(0) * (pi / 180); }},
      {"SIN", 1, 1, [](call& c) { return value::finite(sin(angle(c))); }},
      {"COS", 1, 1, [](call& c) { return value::finite(cos(angle(c))); }},
      {"TAN", 1, 1, [](call& c) { return value::finite(tan(angle(c))); }},
      {"COT", 1, 1, [](call& c) -> value { return 1 / tan(angle(c)); }},
      {"SEC", 1, 1, [](call& c) -> value { return 1 / cos(angle(c)); }},
      {"CSC", 1, 1, [](call& c) -> value { return 1 / sin(angle(c)); }},
      {"ASIN", 1, 1, [](call& c) -> value { return asin(c.number(0)); }},
      {"ACOS", 1, 1, [](call& c) -> value { return acos(c.number(0)); }},
      {"ATAN", 1, 1, [](call& c) -> value { return atan(c.number(0)); }},
      {"ACOT", 1, 1, [](call& c) -> value { return pi / 2 - atan(c.number(0)); }},
      {"ATAN2", 2, 2, [](call& c) { return binary(c, [](x a, x b) { return atan2(b, a); }); }},
      {"SINH", 1, 1, hyperbolic_sine},
      {"COSH", 1, 1, hyperbolic_cosine},
      {"TANH FISHERINV", 1, 1, [](call& c) { return value::finite(tanh(c.number(0))); }},
      {"ASINH", 1, 1, area_sine},
      {"ACOSH", 1, 1, area_cosine},
      {"ATANH FISHER", 1, 1, fisher},
  };
  return all;
}

}  // namespace calc
