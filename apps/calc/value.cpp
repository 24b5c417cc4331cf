#include "calc/value.hpp"

#include <cfloat>
#include <cmath>

namespace calc {

value::value(const f64& any) : value(any, select(abs(any) <= DBL_MAX, cell{0}, error::number), may_be::error) {}

value::value(const boolean& truth) : value(select(truth, 1.0, 0.0), 0, 0) { is_from_boolean = true; }

value value::constant(cell content) {
  return calc::is_number(content) ? finite(number_in(content)) : value(0.0, content, kind_of(content));
}

value value::unpack(const i64& content, kinds may) {
  if (may == 0) return finite(yoke::bit_cast<double>(content));
  const boolean is_tag = content >= empty;
  return {yoke::bit_cast<double>(select(is_tag, 0, content)), select(is_tag, content, 0), may};
}

i64 value::packed() const {
  const i64 bits = yoke::bit_cast<cell>(number);
  return may == 0 ? bits : select(tag == 0, bits, tag);
}

value value::without_truths() const {
  if ((may & may_be::truth) == 0) return *this;
  return {select(tag == true_cell, 1.0, number), select(is_truth(), 0, tag), may & ~may_be::truth};
}

boolean value::is_number() const { return may == 0 ? boolean(true) : tag == 0; }
boolean value::is_empty() const { return (may & may_be::empty) == 0 ? boolean(false) : tag == empty; }
boolean value::is_truth() const {
  return (may & may_be::truth) == 0 ? boolean(false) : tag == false_cell || tag == true_cell;
}
boolean value::is_text() const {
  return (may & may_be::text) == 0 ? boolean(false) : tag >= first_text && tag < first_error;
}
boolean value::is_error() const { return (may & may_be::error) == 0 ? boolean(false) : tag >= first_error; }

value choose(const boolean& condition, const value& a, const value& b) {
  return {select(condition, a.number, b.number), select(condition, a.tag, b.tag), a.may | b.may};
}

boolean nearly_equal(const f64& a, const f64& b) {
  const f64 gap = abs(a - b);
  // Where the gap is as small as this, either size will do for the other.
  return gap <= abs(a) * 0x1p-48 && (gap < 1 || abs(a) >= 0x1p53);
}

f64 difference(const f64& a, const f64& b) { return select(nearly_equal(a, b), 0.0, a - b); }

f64 snapped(const f64& x, int digits) {
  const f64 size = abs(x);
  const double last_place = std::pow(10.0, -digits);
  f64 half_unit = last_place / 2;
  double power = 1;
  for (int k = 0; k < digits; ++k, power *= 10) half_unit = select(size >= power, 5 * last_place * power, half_unit);
  const f64 whole = round(x);
  // A short binary fraction is taken to be meant.
  return select(whole != 0 && abs(x - whole) <= half_unit && x * 2048 != floor(x * 2048), whole, x);
}

}  // namespace calc
