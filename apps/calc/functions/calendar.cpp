// The sums use years that begin in March, so that the leap day comes last. Every five months from there have 153 days.
// They count from a year before any date, to divide no negative number.

#include "calc/functions/calendar.hpp"

namespace calc {
namespace {

constexpr int days_in_400_years = 146'097;
constexpr int days_in_4_years = 1461;
constexpr int years_before_0 = 100 * 400;
/// From 1 March of that first year to 30 December 1899.
constexpr int days_before_1900 = 100 * days_in_400_years + 693'899;
constexpr int march_1900 = 61;

}  // namespace

calendar::calendar(const call& c)
    : origin_(static_cast<int>(c.within().source().day_zero)), is_excels_(c.follows_excel()) {}

date calendar::date_of(const i32& serial) const {
  const i32 quarter_days = 4 * (serial + (origin_ + days_before_1900)) + 3;
  const i32 in_century = quarter_days % days_in_400_years | 3;
  const i32 in_year = in_century % days_in_4_years / 4;
  const i32 from_march = (5 * in_year + 2) / 153;
  const i32 year = quarter_days / days_in_400_years * 100 + in_century / days_in_4_years - years_before_0;
  const boolean is_next_year = from_march >= 10;
  date real{serial, select(is_next_year, year + 1, year), from_march + select(is_next_year, -9, 3),
            in_year - (153 * from_march + 2) / 5 + 1};
  if (!is_excels_ || origin_ != 0) return real;
  const boolean is_early = serial < march_1900;
  return {serial, select(is_early, 1900, real.year), select(is_early, select(serial > 31, 2, 1), real.month),
          select(is_early, serial - select(serial > 31, 31, 0), real.day)};
}

i32 calendar::start_of(const i32& months) const {
  const i32 from_march = months + (12 * years_before_0 - 2);
  const i32 year = from_march / 12;
  const i32 serial = 365 * year + year / 4 - year / 100 + year / 400 + (153 * (from_march % 12) + 2) / 5 -
                     (days_before_1900 + origin_);
  return is_excels_ && origin_ == 0 ? select(serial < march_1900, serial - 1, serial) : serial;
}

date calendar::in_month(const i32& months, const i32& day) const {
  const i32 fitted = min(day, length_of(months));
  const i32 month = modulo(months, 12);
  return {start_of(months) + fitted - 1, (months - month) / 12, month + 1, fitted};
}

i32 calendar::weekday(const i32& serial) const { return modulo(serial + (origin_ + 5), 7); }

boolean calendar::has(const f64& serial) const {
  // Excel's dates end with the year 9999. Calc's end with 32767, and are taken here from the year 1.
  if (is_excels_) return serial >= 0 && serial < 2'958'466 - origin_;
  return serial >= -693'593 - origin_ && serial < 11'274'307 - origin_;
}

date calendar::argument(call& c, std::size_t k) const {
  // Excel first rounds to a second. Calc rounds towards 0.
  const f64 serial = is_excels_ ? floor(c.number(k) + 0.5 / 86'400) : whole(c, k);
  require(c, has(serial));
  return date_of(yoke::cast<int>(select(has(serial), serial, 0.0)));
}

value calendar::result(call& c, const i32& serial) const {
  require(c, has(yoke::cast<double>(serial)));
  return value::finite(yoke::cast<double>(serial));
}

}  // namespace calc
