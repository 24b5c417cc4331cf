#pragma once

// The families' tables, and the ways of taking arguments that they share.

#include <array>

#include "calc/tracer.hpp"

namespace calc {

std::span<const function> annuity_functions();
std::span<const function> bond_functions();
std::span<const function> cash_flow_functions();
std::span<const function> continuous_functions();
std::span<const function> database_functions();
std::span<const function> date_functions();
std::span<const function> depreciation_functions();
std::span<const function> discrete_functions();
std::span<const function> integer_functions();
std::span<const function> logic_functions();
std::span<const function> lookup_functions();
std::span<const function> maths_functions();
std::span<const function> normal_functions();
std::span<const function> random_functions();
std::span<const function> rank_functions();
std::span<const function> rounding_functions();
std::span<const function> security_functions();
std::span<const function> shape_functions();
std::span<const function> significance_functions();
std::span<const function> statistics_functions();
std::span<const function> spelling_functions();
std::span<const function> unit_functions();
std::span<const function> workday_functions();

/// Arguments from `first` on. They are traced in a fixed order, which C++ would not promise within one expression.
template <std::size_t count>
std::array<f64, count> numbers(call& c, std::size_t first = 0) {
  std::array<f64, count> given;
  for (f64& each : given) each = c.number(first++);
  return given;
}

/// `otherwise` also for an argument that is left out between its commas.
inline f64 number_or(call& c, std::size_t k, double otherwise) { return c.is_given(k) ? c.number(k) : f64(otherwise); }

/// Rounded down, unless only a rounding error keeps it from the next whole number.
inline f64 rounded_down(const f64& x) { return floor(snapped(x)); }
inline f64 whole(call& c, std::size_t k, double otherwise = 0) { return trunc(snapped(c.number(k, otherwise))); }

/// The number that `read` makes of an argument, if that is a text which it takes, and else an error that is not passed
/// on.
inline value read_text(call& c, std::size_t k, text_tables::reader read) {
  const book& within = c.within().source();
  const cell written = c.argument(k).constant;
  if (!is_text(written)) return c.within().texts().read(c.checked(k), read);
  const std::optional<double> found = read(within.texts[written], within);
  return value::constant(found ? number_cell(*found) : error::wrong_type);
}

/// States a function's domain.
inline void require(call& c, const boolean& condition) { c.fail_if(!condition, error::invalid_argument); }

inline f64 positive(call& c, std::size_t k, double otherwise = 0) {
  const f64 x = c.number(k, otherwise);
  require(c, x > 0);
  return x;
}

inline f64 count_in(call& c, std::size_t k) {
  const f64 count = rounded_down(c.number(k));
  require(c, count >= 0);
  return count;
}

/// The result of a function that Calc has from an add-in, where an overflow counts as a wrong argument.
inline value bounded(call& c, const f64& result) {
  require(c, isfinite(result));
  return value::finite(result);
}

}  // namespace calc
