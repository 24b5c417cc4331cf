// Numbers that texts spell.

#include <cmath>

#include "calc/functions/family.hpp"

namespace calc {
namespace {

/// A date or a time, if the text spells that part, as a serial of the book.
std::optional<double> part_spelled_by(std::string_view text, const book& within, tabular::value_kind part) {
  using enum tabular::value_kind;
  const std::optional<tabular::value> found = within.value_spelled_by(text);
  if (!found) return std::nullopt;
  // To Excel, a time alone is on the day 0, and a date alone is at midnight.
  const bool has_other_part = within.follows_excel && (found->kind == date || found->kind == time);
  if (found->kind != part && found->kind != date_time && !has_other_part) return std::nullopt;
  return found->kind == time ? std::fmod(found->number, 1.0) : found->number;
}

std::optional<double> spelled_date(std::string_view text, const book& within) {
  return part_spelled_by(text, within, tabular::value_kind::date);
}

std::optional<double> spelled_time(std::string_view text, const book& within) {
  return part_spelled_by(text, within, tabular::value_kind::time);
}

void fail_unless_spelled(call& c, const value& found) {
  c.fail_if(!found.is_number(), c.follows_excel() ? error::wrong_type : error::invalid_argument);
}

/// A table's dates and times are numbers already, so outside Excel a cell that holds a number is taken as one.
f64 moment_in(call& c, text_tables::reader read) {
  const value given = c.checked(0);
  const boolean is_read = given.is_number() && boolean(c.argument(0).is_reference() && !c.follows_excel());
  const value found = choose(is_read, given, read_text(c, 0, read));
  fail_unless_spelled(c, found);
  return found.number;
}

value time_of_day(call& c) {
  const f64 moment = moment_in(c, spelled_time);
  return value::finite(moment - floor(moment));
}

value spelled_number(call& c) {
  const value given = c.checked(0);
  const value found = c.within().texts().as_number(given);
  c.fail_if(given.is_truth(), error::wrong_type);
  fail_unless_spelled(c, found);
  return value::finite(found.number);
}

}  // namespace

std::span<const function> spelling_functions() {
  static const std::vector<function> all{
      {"VALUE", 1, 1, spelled_number},
      {"DATEVALUE", 1, 1, [](call& c) { return value::finite(floor(moment_in(c, spelled_date))); }},
      {"TIMEVALUE", 1, 1, time_of_day},
  };
  return all;
}

}  // namespace calc
