#include "calc/functions/day_count.hpp"

namespace calc {
namespace {

boolean ends_february(const calendar& dates, const date& day) { return day.month == 2 && dates.ends_month(day); }

i32 days_in_years(const calendar& dates, const i32& first, const i32& last) {
  return dates.start_of(12 * last + 12) - dates.start_of(12 * first);
}

/// Over more than a year, the mean of those that are touched. Otherwise 366 within a leap year or across a leap day.
f64 actual_year(const calendar& dates, const date& from, const date& to) {
  const f64 mean = yoke::cast<double>(days_in_years(dates, from.year, to.year)) / (to.year - from.year + 1);
  const boolean is_within_a_year = 32 * (to.months() - from.months()) + to.day - from.day <= 32 * 12;
  const auto passes_leap_day = [&](const i32& year) {
    const date last = dates.in_month(12 * year + 1, 29);
    return last.day == 29 && from.serial <= last.serial && last.serial <= to.serial;
  };
  const f64 across_new_year = select(passes_leap_day(from.year) || passes_leap_day(to.year), 366.0, 365.0);
  return select(is_within_a_year && from.year != to.year, across_new_year, mean);
}

}  // namespace

i32 days_of_360(const calendar& dates, const date& from, const date& to, const boolean& is_european) {
  const i32 first = select(from.day == 31 || (!is_european && ends_february(dates, from)), 30, from.day);
  const i32 last = select(to.day == 31 && (is_european || first == 30), 30, to.day);
  return 30 * (to.months() - from.months()) + last - first;
}

day_count::day_count(call& c, std::size_t k) : dates(c), basis_(trunc(c.number(k, 0))), is_excels_(c.follows_excel()) {
  require(c, basis_ >= 0 && basis_ <= 4);
}

f64 day_count::days(const date& from, const date& to) const {
  // Unlike in DAYS360, the end of February is the 30th at both ends or neither, and leaves a 31st as it is.
  const boolean is_from_february = basis_ == 0 && ends_february(dates, from);
  const i32 added = select(ends_february(dates, to), 30 - to.day, select(to.day == 31, 1, 0));
  const i32 of_360 = days_of_360(dates, from, to, basis_ == 4) + select(is_from_february, added, 0);
  return yoke::cast<double>(select(has_30_day_months(), of_360, to.serial - from.serial));
}

f64 day_count::years(const date& from, const date& to) const {
  return days(from, to) / select(has_actual_years(), actual_year(dates, from, to), days_in_year());
}

f64 day_count::years_of_interest(const date& from, const date& to) const {
  if (is_excels_) return years(from, to);
  // No day of a month is moved, February is as short as it is if the time starts there, and the first year sets the
  // length of all.
  const boolean leaves_february = basis_ == 0 && from.month == 2 && to.month != 2 && from.year == to.year;
  const i32 of_360 = 30 * (to.months() - from.months()) + to.day - from.day -
                     select(leaves_february, 30 - dates.length_of(from.months()), 0);
  return select(has_30_day_months(), of_360, to.serial - from.serial) /
         select(has_actual_years(), yoke::cast<double>(days_in_years(dates, from.year, from.year)), days_in_year());
}

i32 frequency_in(call& c, std::size_t k) {
  const f64 given = trunc(c.number(k));
  require(c, given == 1 || given == 2 || given == 4);
  return yoke::cast<int>(clamp(given, 1.0, 4.0));
}

}  // namespace calc
