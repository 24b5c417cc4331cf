#include <cfloat>
#include <cmath>

#include "calc/functions/family.hpp"

namespace calc {
namespace {

value remainder_of(call& c) {
  const auto [a, b] = numbers<2>(c);
  const f64 rest = difference(a, rounded_down(a / b) * b);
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
  const f64 places = whole(c, 1);
  c.fail_if(places < INT16_MIN || places > INT16_MAX, error::invalid_argument);
  const f64 scale = powers_of_ten[yoke::cast<int>(min(abs(places), DBL_MAX_10_EXP))];
  const f64 scaled = select(places < 0, abs(x) / scale, abs(x) * scale);
  const f64 rounded = to_whole(scaled, places);
  return select(scaled < 0x1p52, copysign(select(places < 0, rounded * scale, rounded / scale), x), x);
}

f64 nearest(const f64& x, const f64& places) { return select(places == 0, round(x), floor(snapped(x + 0.5))); }

/// Before it rounds up or down, Calc takes a number to 12 digits.
f64 tidied(const f64& x, const f64& places) { return select(places < 12, snapped(x, 12), snapped(x)); }

enum class way : std::uint8_t { down, up };

/// To a multiple of the step, whatever its sign. Where `is_mirrored`, a negative number goes the other way.
f64 to_multiple(const f64& x, const f64& step, way direction, const boolean& is_mirrored) {
  const f64 steps = snapped(x / abs(step));
  const boolean goes_up = (is_mirrored && x < 0) != boolean(direction == way::up);
  return select(step == 0, 0.0, select(goes_up, ceil(steps), floor(steps)) * abs(step));
}

/// CEILING.MATH and FLOOR.MATH, and their forms with no third argument.
template <way direction>
value by_any_step(call& c) {
  const f64 x = c.number(0);
  const f64 step = number_or(c, 1, 1);
  return to_multiple(x, step, direction, c.number(2, 0) != 0);
}

/// Excel's CEILING and FLOOR, in which a negative step mirrors.
template <way direction>
value by_signed_step(call& c) {
  const auto [x, step] = numbers<2>(c);
  require(c, x <= 0 || step >= 0);
  if (direction == way::down)
    c.fail_if(x != 0 && step == 0, c.follows_excel() ? error::division_by_zero : error::invalid_argument);
  return to_multiple(x, step, direction, step < 0);
}

/// OpenDocument's CEILING and FLOOR, whose step has the number's sign.
template <way direction>
value by_like_step(call& c) {
  if (c.follows_excel() && c.count() == 2) return by_signed_step<direction>(c);
  if (c.is_given(1)) {
    const auto [x, step] = numbers<2>(c);
    require(c, x * step >= 0);
  }
  return by_any_step<direction>(c);
}

value to_nearest_multiple(call& c) {
  const auto [x, step] = numbers<2>(c);
  if (c.follows_excel()) require(c, x * step >= 0);
  return bounded(c, select(step == 0, 0.0, round(x / step) * step));
}

/// Away from 0, to a whole number with that remainder by 2.
value to_parity(call& c, double rest) {
  const f64 x = c.number(0);
  const f64 size = 2 * ceil((ceil(snapped(abs(x))) - rest) / 2) + rest;
  return select(x < 0, -size, size);
}

value whole_quotient(call& c) {
  const auto [a, b] = numbers<2>(c);
  if (c.follows_excel()) c.fail_if(b == 0, error::division_by_zero);
  return bounded(c, trunc(snapped(a / b)));
}

}  // namespace

std::span<const function> rounding_functions() {
  using x = const f64&;
  static const std::vector<function> all{
      {"INT", 1, 1, [](call& c) { return value::finite(rounded_down(c.number(0))); }},
      {"MOD", 2, 2, remainder_of},
      {"ROUND", 1, 2, [](call& c) { return to_places(c, nearest); }},
      {"ROUNDUP", 1, 2, [](call& c) { return to_places(c, [](x a, x places) { return ceil(tidied(a, places)); }); }},
      {"ROUNDDOWN", 1, 2, [](call& c) { return to_places(c, [](x a, x places) { return floor(tidied(a, places)); }); }},
      {"TRUNC", 1, 2, [](call& c) { return to_places(c, [](x a, x /*places*/) { return rounded_down(a); }); }},
      {"CEILING", 1, 3, by_like_step<way::up>},
      {"CEILING.XCL", 2, 2, by_signed_step<way::up>},
      {"CEILING.MATH", 1, 3, by_any_step<way::up>},
      {"CEILING.PRECISE ISO.CEILING", 1, 2, by_any_step<way::up>},
      {"FLOOR", 1, 3, by_like_step<way::down>},
      {"FLOOR.XCL", 2, 2, by_signed_step<way::down>},
      {"FLOOR.MATH", 1, 3, by_any_step<way::down>},
      {"FLOOR.PRECISE", 1, 2, by_any_step<way::down>},
      {"MROUND", 2, 2, to_nearest_multiple},
      {"EVEN", 1, 1, [](call& c) { return to_parity(c, 0); }},
      {"ODD", 1, 1, [](call& c) { return to_parity(c, 1); }},
      {"QUOTIENT", 2, 2, whole_quotient},
  };
  return all;
}

}  // namespace calc
