#include <chrono>
#include <cmath>
#include <ctime>

#include "calc/functions/day_count.hpp"
#include "tabular/numbers.hpp"

namespace calc {
namespace {

constexpr double seconds_in_day = 86'400;

value from_integer(const i32& x) { return value::finite(yoke::cast<double>(x)); }

/// A whole number that is small enough for sums of months and days.
i32 small(call& c, const f64& x, double most) {
  require(c, abs(x) <= most);
  return yoke::cast<int>(clamp(x, -most, most));
}

/// Months and days beyond their bounds carry over.
value make_date(call& c) {
  const calendar dates(c);
  const bool is_excel = c.follows_excel();
  const i32 given = small(c, whole(c, 0), is_excel ? 9999 : INT16_MAX);
  const i32 month = small(c, is_excel ? rounded_down(c.number(1)) : whole(c, 1), INT16_MAX);
  const i32 day = small(c, is_excel ? rounded_down(c.number(2)) : whole(c, 2), is_excel ? 3e6 : INT16_MAX);
  require(c, given >= 0);
  const i32 century = is_excel ? select(given < 1900, 1900, 0) : select(given < 30, 2000, select(given < 100, 1900, 0));
  const i32 serial = dates.start_of(12 * (century + given) + month - 1) + day - 1;
  const i32 first_gregorian_day = dates.in_month(12 * 1582 + 9, 15).serial;
  if (!is_excel) c.fail_if(serial < first_gregorian_day || !dates.has(yoke::cast<double>(serial)), error::wrong_type);
  return dates.result(c, serial);
}

value make_time(call& c) {
  auto parts = numbers<3>(c);
  if (c.follows_excel()) {
    for (f64& each : parts) each = yoke::cast<double>(small(c, trunc(snapped(each)), INT16_MAX));
  }
  const f64 seconds = fmod(3600 * parts[0] + 60 * parts[1] + parts[2], seconds_in_day);
  require(c, seconds >= 0);
  return seconds / seconds_in_day;
}

/// Since midnight. Excel rounds to a second. Calc rounds off only what a double with that many days cannot hold.
f64 seconds_of(call& c) {
  const f64 days = c.number(0);
  const f64 seconds = max(days - rounded_down(days), 0.0) * seconds_in_day;
  if (c.follows_excel()) {
    require(c, calendar(c).has(days));
    return fmod(round(seconds), seconds_in_day);
  }
  f64 scale = 1e9;
  for (const double size : {1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}) scale = select(abs(days) > size, 1e9 / size, scale);
  const f64 rounded = round(seconds * scale) / scale;
  return select(rounded < seconds_in_day, rounded, seconds);
}

/// The weekday, from 0 for Monday, that begins the week by that code of WEEKDAY and WEEKNUM.
i32 first_weekday(call& c, const f64& code, const boolean& is_for_monday) {
  const boolean names_day = code >= 11 && code <= 17;
  require(c, code == 1 || code == 2 || is_for_monday || names_day);
  return select(names_day, yoke::cast<int>(code) - 11, select(code == 1, 6, 0));
}

value weekday(call& c) {
  const calendar dates(c);
  const i32 day = dates.weekday(dates.argument(c, 0).serial);
  const f64 code = whole(c, 1, 1);
  return from_integer(modulo(day - first_weekday(c, code, code == 3), 7) + select(code == 3, 0, 1));
}

/// Of a week that belongs to the year in which that day of it lies.
i32 week_of(const calendar& dates, const i32& deciding_day) {
  return (deciding_day - dates.start_of(12 * dates.date_of(deciding_day).year)) / 7 + 1;
}

value iso_week(call& c) {
  const calendar dates(c);
  const i32 day = dates.argument(c, 0).serial;
  return from_integer(week_of(dates, day - dates.weekday(day) + 3));
}

/// The first week is the one with 1 January. In Excel, its days in December still belong to the old year.
value week_number(call& c) {
  const calendar dates(c);
  const date day = dates.argument(c, 0);
  const f64 code = whole(c, 1, 1);
  const boolean is_iso = code == 21 || code == 150;
  const i32 start = day.serial - modulo(dates.weekday(day.serial) - first_weekday(c, code, is_iso), 7);
  const i32 week = week_of(dates, start + select(is_iso, 3, 6));
  return from_integer(c.follows_excel() ? select(is_iso, week, (start + 6 - dates.start_of(12 * day.year)) / 7 + 1)
                                        : week);
}

value months_later(call& c, bool at_end) {
  const calendar dates(c);
  const date start = dates.argument(c, 0);
  const i32 months = start.months() + small(c, trunc(c.number(1)), 400'000);
  return dates.result(c, dates.in_month(months, at_end ? i32(31) : start.day).serial);
}

value days_between(call& c) {
  if (!c.follows_excel()) {
    const auto [end, start] = numbers<2>(c);
    return end - start;
  }
  const calendar dates(c);
  const i32 end = dates.argument(c, 0).serial;
  return from_integer(end - dates.argument(c, 1).serial);
}

value days_360(call& c) {
  const calendar dates(c);
  const date from = dates.argument(c, 0);
  const date to = dates.argument(c, 1);
  return from_integer(days_of_360(dates, from, to, c.number(2, 0) != 0));
}

value year_fraction(call& c) {
  const calendar dates(c);
  const i32 a = dates.argument(c, 0).serial;
  const i32 b = dates.argument(c, 1).serial;
  return day_count(c, 2).years(dates.date_of(min(a, b)), dates.date_of(max(a, b)));
}

constexpr std::array<std::string_view, 6> datedif_units{"d", "m", "y", "ym", "md", "yd"};

std::optional<double> datedif_unit(std::string_view text, const book& /*within*/) {
  const auto* found = std::ranges::find(datedif_units, tabular::in_lower_case(text));
  if (found == datedif_units.end()) return std::nullopt;
  return static_cast<double>(found - datedif_units.begin());
}

/// Whole days, months or years; or what is left of the months after the years, and of the days after either.
value date_difference(call& c) {
  const calendar dates(c);
  const date from = dates.argument(c, 0);
  const date to = dates.argument(c, 1);
  const value unit = read_text(c, 2, datedif_unit);
  require(c, from.serial <= to.serial && unit.is_number());
  const i32 months = to.months() - from.months() - select(to.day < from.day, 1, 0);
  const auto days_after = [&](const i32& passed) {
    return to.serial - (dates.start_of(from.months() + passed) + from.day - 1);
  };
  const std::array<i32, datedif_units.size()> amounts{
      to.serial - from.serial, months, months / 12, months % 12, days_after(months), days_after(months / 12 * 12)};
  i32 amount;
  for (int k = 0; const i32& each : amounts) amount = select(unit.number == k++, each, amount);
  return from_integer(amount);
}

/// The local time when it was first asked for, so that all cells agree.
double now(const call& c) {
  static const double days_since_1970 = [] {
    const std::time_t seconds = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
    std::tm local{};
    localtime_r(&seconds, &local);
    return static_cast<double>(seconds + local.tm_gmtoff) / seconds_in_day;
  }();
  return days_since_1970 + (25'569 - c.within().source().day_zero);
}

}  // namespace

std::span<const function> date_functions() {
  static const std::vector<function> all{
      {"DATE", 3, 3, make_date},
      {"TIME", 3, 3, make_time},
      {"YEAR", 1, 1, [](call& c) { return from_integer(calendar(c).argument(c, 0).year); }},
      {"MONTH", 1, 1, [](call& c) { return from_integer(calendar(c).argument(c, 0).month); }},
      {"DAY", 1, 1, [](call& c) { return from_integer(calendar(c).argument(c, 0).day); }},
      {"HOUR", 1, 1, [](call& c) { return value::finite(floor(seconds_of(c) / 3600)); }},
      {"MINUTE", 1, 1, [](call& c) { return value::finite(floor(fmod(seconds_of(c), 3600.0) / 60)); }},
      {"SECOND", 1, 1, [](call& c) { return value::finite(fmod(round(seconds_of(c)), 60.0)); }},
      {"WEEKDAY", 1, 2, weekday},
      {"WEEKNUM", 1, 2, week_number},
      {"ISOWEEKNUM", 1, 1, iso_week},
      {"EDATE", 2, 2, [](call& c) { return months_later(c, false); }},
      {"EOMONTH", 2, 2, [](call& c) { return months_later(c, true); }},
      {"DAYS", 2, 2, days_between},
      {"DAYS360", 2, 3, days_360},
      {"DATEDIF", 3, 3, date_difference},
      {"YEARFRAC", 2, 3, year_fraction},
      {"TODAY", 0, 0, [](call& c) { return value::finite(std::floor(now(c))); }},
      {"NOW", 0, 0, [](call& c) { return value::finite(now(c)); }},
  };
  return all;
}

}  // namespace calc
