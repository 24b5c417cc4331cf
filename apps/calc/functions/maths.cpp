#include <cfloat>
#include <cmath>
#include <numbers>

#include "calc/functions/family.hpp"

namespace calc {
namespace {

using std::numbers::pi;

value quotient(call& c) {
  const auto [a, b] = numbers<2>(c);
  c.fail_if(b == 0, error::division_by_zero);
  return a / b;
}

/// A negative number has odd roots. A result too small for full precision is an error.
value power(call& c) {
  const auto [base, exponent] = numbers<2>(c);
  const f64 root = round(1 / exponent);
  const boolean is_odd_root = base < 0 && root / 2 != floor(root / 2) && nearly_equal(1 / root, exponent);
  const f64 result = c.constant(1) == 2
                         ? base * base
                         : select(is_odd_root, -1.0, 1.0) * pow(select(is_odd_root, -base, base), exponent);
  if (c.follows_excel()) {
    c.fail_if(base == 0 && exponent == 0, error::number);
    c.fail_if(base == 0 && exponent < 0, error::division_by_zero);
  }
  c.fail_if(abs(result) < DBL_MIN && base != 0, error::number);
  return result;
}

value logarithm(call& c) {
  const f64 x = positive(c, 0);
  const f64 base = positive(c, 1, 10);
  c.fail_if(base == 1, c.follows_excel() ? error::division_by_zero : error::invalid_argument);
  // Whole powers of the base are exact, so that INT(LOG10(1000)) is 3.
  const f64 result = log(x) / log(base);
  return select(nearly_equal(result, round(result)) && pow(base, round(result)) == x, round(result), result);
}

value angle_of_point(call& c) {
  const auto [x, y] = numbers<2>(c);
  if (c.follows_excel()) c.fail_if(x == 0 && y == 0, error::division_by_zero);
  return atan2(y, x);
}

f64 angle(call& c) {
  const f64 x = c.number(0);
  c.fail_if(abs(x) > 0x1p65, error::wrong_type);
  return x;
}

value fisher(call& c) {
  const f64 x = c.number(0);
  require(c, abs(x) < 1);
  return atanh(x);
}

value reciprocal(call& c, const f64& x) {
  if (c.follows_excel()) c.fail_if(x == 0, error::division_by_zero);
  return 1 / x;
}

/// An inverse hyperbolic function of x, which is `log1p(near_zero)` until that would overflow.
f64 area_function(const f64& x, const f64& near_zero) {
  return select(x > 1e8, log(x) + std::numbers::ln2, log1p(near_zero));
}

value area_sine(call& c) {
  const f64 x = c.number(0);
  return copysign(area_function(abs(x), abs(x) + x * x / (1 + sqrt(1 + x * x))), x);
}

value area_cosine(call& c) {
  const f64 x = c.number(0);
  require(c, x >= 1);
  return area_function(x, x - 1 + sqrt((x - 1) * (x + 1)));
}

value area_cotangent(call& c) {
  const f64 x = c.number(0);
  require(c, abs(x) > 1);
  return copysign(log1p(2 / (abs(x) - 1)) / 2, x);
}

/// With two arguments, the integral between them.
value error_function(call& c) {
  const f64 first = erf(c.number(0));
  return c.is_given(1) ? erf(c.number(1)) - first : first;
}

/// Miller's method: the recurrence is stable downwards from any start well above both the order and x, and the scale
/// follows from J0 + 2 J2 + 2 J4 + ... = 1.
value bessel(call& c) {
  const f64 x = c.number(0);
  const f64 order = trunc(c.number(1));
  const f64 size = max(abs(x), order);
  const boolean is_valid = order >= 0 && size <= 1e6;
  require(c, is_valid);
  f64 above;
  f64 here = 1;
  f64 sum;
  f64 wanted;
  const i64 start = yoke::cast<std::int64_t>(select(is_valid, size + 8 * sqrt(size) + 20, 0.0));
  yoke::for_(start, 0, -1, [&](const i64& k) {
    sum += select(k % 2 == 0, 2 * here, 0.0);
    // All are multiplied by x, and then brought back to about 1.
    const f64 below = 2 * k * here - x * above;
    const f64 scale = 1 / max(abs(below), abs(x * here));
    above = here * x * scale;
    here = below * scale;
    sum *= x * scale;
    wanted = select(k - 1 == order, here, wanted * x * scale);
  });
  return wanted / (sum + here);
}

value square_root(call& c) {
  const f64 x = c.number(0);
  require(c, x >= 0);
  return value::finite(sqrt(x));
}

template <class Operation>
value binary(call& c, Operation operation) {
  const auto [a, b] = numbers<2>(c);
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
      {"COT", 1, 1, [](call& c) { return reciprocal(c, tan(angle(c))); }},
      {"SEC", 1, 1, [](call& c) -> value { return 1 / cos(angle(c)); }},
      {"CSC", 1, 1, [](call& c) { return reciprocal(c, sin(angle(c))); }},
      {"ASIN", 1, 1, [](call& c) -> value { return asin(c.number(0)); }},
      {"ACOS", 1, 1, [](call& c) -> value { return acos(c.number(0)); }},
      {"ATAN", 1, 1, [](call& c) -> value { return atan(c.number(0)); }},
      {"ACOT", 1, 1, [](call& c) -> value { return pi / 2 - atan(c.number(0)); }},
      {"ATAN2", 2, 2, angle_of_point},
      {"SINH", 1, 1, [](call& c) -> value { return sinh(c.number(0)); }},
      {"COSH", 1, 1, [](call& c) -> value { return cosh(c.number(0)); }},
      {"COTH", 1, 1, [](call& c) { return reciprocal(c, tanh(c.number(0))); }},
      {"SECH", 1, 1, [](call& c) -> value { return 1 / cosh(c.number(0)); }},
      {"CSCH", 1, 1, [](call& c) { return reciprocal(c, sinh(c.number(0))); }},
      {"TANH FISHERINV", 1, 1, [](call& c) { return value::finite(tanh(c.number(0))); }},
      {"ASINH", 1, 1, area_sine},
      {"ACOSH", 1, 1, area_cosine},
      {"ATANH FISHER", 1, 1, fisher},
      {"ACOTH", 1, 1, area_cotangent},
      {"SQRTPI", 1, 1, [](call& c) { return bounded(c, sqrt(c.number(0) * pi)); }},
      {"ERF", 1, 2, error_function},
      {"ERF.PRECISE", 1, 1, error_function},
      {"ERFC ERFC.PRECISE", 1, 1, [](call& c) { return value::finite(erfc(c.number(0))); }},
      {"GAMMALN GAMMALN.PRECISE", 1, 1, [](call& c) -> value { return lgamma(positive(c, 0)); }},
      {"BESSELJ", 2, 2, bessel},
  };
  return all;
}

}  // namespace calc
