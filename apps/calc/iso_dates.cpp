#include "calc/iso_dates.hpp"

#include <fmt/compile.h>

#include <array>
#include <charconv>
#include <chrono>
#include <cmath>

#include "tabular/numbers.hpp"

namespace calc {
namespace {

constexpr std::chrono::sys_days first_day(std::chrono::year(1899) / 12 / 30);
constexpr std::int64_t microseconds_in_day = 86'400'000'000;

/// Takes the digits at the front, and `after` them unless the text ends there.
std::optional<unsigned> take_field(std::string_view& text, std::string_view after) {
  std::uint16_t number = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), number);
  if (fault != std::errc() || (end != text.end() && after.find(*end) == std::string_view::npos)) return std::nullopt;
  text = {end == text.end() ? end : end + 1, text.end()};
  return number;
}

std::optional<double> days_on_clock(std::string_view text) {
  if (text.ends_with('Z')) text.remove_suffix(1);
  const std::optional<unsigned> hours = take_field(text, ":");
  const std::optional<unsigned> minutes = take_field(text, ":");
  const std::optional<double> seconds = text.empty() ? 0 : tabular::parse_number(text, '.');
  if (!hours || !minutes || !seconds || *minutes > 59 || *seconds < 0 || *seconds >= 60) return std::nullopt;
  return (3600.0 * *hours + 60.0 * *minutes + *seconds) / 86400;
}

/// The days in a duration such as PT12H30M15.5S.
std::optional<double> days_in_duration(std::string_view text) {
  const double sign = text.starts_with('-') ? -1 : 1;
  double days = 0;
  while (!(text = text.substr(std::min(text.find_first_not_of("-PT"), text.size()))).empty()) {
    double amount = 0;
    const auto [end, fault] = std::from_chars(text.begin(), text.end(), amount, std::chars_format::fixed);
    const std::size_t unit = end == text.end() ? std::string_view::npos : std::string_view("DHMS").find(*end);
    if (fault != std::errc() || unit == std::string_view::npos) return std::nullopt;
    days += amount / std::array{1.0, 24.0, 1440.0, 86400.0}[unit];
    text = {end + 1, text.end()};
  }
  return sign * days;
}

void append_clock(std::string& to, std::int64_t microseconds) {
  const std::int64_t seconds = microseconds / 1'000'000;
  fmt::format_to(std::back_inserter(to), FMT_COMPILE("{:02}:{:02}:{:02}"), seconds / 3600, seconds / 60 % 60,
                 seconds % 60);
  if (microseconds % 1'000'000 == 0) return;
  fmt::format_to(std::back_inserter(to), ".{:06}", microseconds % 1'000'000);
  to.erase(to.find_last_not_of('0') + 1);
}

}  // namespace

std::optional<double> days_in_iso(std::string_view text, double day_zero) {
  using namespace std::chrono;
  if (text.starts_with('P') || text.starts_with("-P")) return days_in_duration(text);
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos)
    text = text.substr(0, text.find_first_of("+-", colon));
  if (text.starts_with('T')) text.remove_prefix(1);
  if (text.find('-') == std::string_view::npos) return days_on_clock(text);
  const std::optional<unsigned> y = take_field(text, "-");
  const std::optional<unsigned> m = take_field(text, "-");
  const std::optional<unsigned> d = take_field(text, "TZ ");
  const std::optional<double> time = text.empty() ? 0 : days_on_clock(text);
  if (!y || !m || !d || !time || *y > 32767 || *m > 12 || *d > 31) return std::nullopt;
  const year_month_day date(year(static_cast<int>(*y)), month(*m), day(*d));
  if (!date.ok()) return std::nullopt;
  return static_cast<double>((sys_days(date) - first_day).count()) - day_zero + *time;
}

bool append_date(std::string& to, double days, bool with_time) {
  using namespace std::chrono;
  if (std::abs(days) > 1e7) return false;
  // Files keep a date to 15 digits, so anything below a millisecond is noise.
  const milliseconds since_first(std::llround(days * (microseconds_in_day / 1000.0)));
  const auto whole = floor<std::chrono::days>(since_first);
  const year_month_day date(first_day + whole);
  if (date.year() < 1000y || date.year() > 9999y) return false;
  fmt::format_to(std::back_inserter(to), FMT_COMPILE("{}-{:02}-{:02}"), int{date.year()}, unsigned{date.month()},
                 unsigned{date.day()});
  if (with_time || since_first != whole) append_clock(to += ' ', microseconds(since_first - whole).count());
  return true;
}

bool append_time(std::string& to, double days) {
  if (days < 0 || days * 24 >= 9999.999) return false;
  append_clock(to, std::llround(days * microseconds_in_day));
  return true;
}

}  // namespace calc
