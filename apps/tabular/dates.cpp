#include "tabular/dates.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "tabular/numbers.hpp"

namespace tabular {
namespace {

constexpr double seconds_in_day = 86'400;
constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                  "may",       "june",     "july",     "august",
                                                  "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> weekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                   "friday", "saturday", "sunday"};

/// Takes the parts of a date or a time from the front of a text.
class moment_reader {
 public:
  struct part {
    int number = 0;
    std::size_t digits = 0;
    bool is_month = false;  ///< By its name.
  };

  explicit moment_reader(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool is_done() const { return rest_.empty(); }

  /// Returns the character, or 0 if none of those is next.
  char take_any(std::string_view marks) {
    if (rest_.empty() || marks.find(rest_[0]) == std::string_view::npos) return 0;
    const char taken = rest_[0];
    rest_.remove_prefix(1);
    return taken;
  }

  bool take_word(std::string_view word) {
    const bool is_next = equal_but_for_case(rest_.substr(0, word.size()), word);
    if (is_next) rest_.remove_prefix(word.size());
    return is_next;
  }

  part take_digits(std::size_t most) {
    part found;
    for (; found.digits < most && !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; rest_.remove_prefix(1)) {
      found.number = 10 * found.number + (rest_[0] - '0');
      ++found.digits;
    }
    return found;
  }

  void skip_weekday() {
    if (rest_.empty() || rest_[0] <= '9') return;
    for (const std::string_view name : weekdays) {
      if (!take_word(name) && !take_word(name.substr(0, 3))) continue;
      take_any(",");
      take_any(" ");
      return;
    }
  }

  part take_date_part() {
    if (const part number = take_digits(4); number.digits > 0) return number;
    for (int month = 1; const std::string_view name : months) {
      if (take_word(name) || (month == 9 && take_word("sept")) || take_word(name.substr(0, 3))) return {month, 0, true};
      ++month;
    }
    return {};
  }

  /// In seconds. With no date it may be a duration, such as 36:00.
  std::optional<double> take_time(bool has_date) {
    const part hours = take_digits(has_date ? 2 : 4);
    const part minutes = take_any(":") != 0 ? take_digits(2) : part();
    const part seconds = take_any(":") != 0 ? take_digits(2) : part{0, 2};
    double fraction = 0;
    if (take_any(".,") != 0) {
      double unit = 1;
      for (part digit; (digit = take_digits(1)).digits > 0;) fraction += digit.number / (unit *= 10);
    }
    if (hours.digits == 0 || minutes.digits != 2 || seconds.digits != 2 || minutes.number > 59 || seconds.number > 59)
      return std::nullopt;
    if (!take_word("\u202f")) take_any(" ");
    int hour = hours.number;
    if (const bool is_late = take_word("pm"); is_late || take_word("am")) {
      if (hour > 12) return std::nullopt;
      hour = hour % 12 + (is_late ? 12 : 0);
    }
    if (has_date && hour > 24) return std::nullopt;
    const std::optional<int> offset = take_word("z") || take_word("utc") || !has_date ? 0 : take_offset();
    if (!offset) return std::nullopt;
    return 3600.0 * hour + 60.0 * (minutes.number - *offset) + seconds.number + fraction;
  }

 private:
  /// In minutes.
  std::optional<int> take_offset() {
    const char sign = take_any("+-");
    if (sign == 0) return 0;
    const part hours = take_digits(2);
    take_any(":");
    if (hours.digits != 2 || hours.number > 14) return std::nullopt;
    return (sign == '-' ? -1 : 1) * (60 * hours.number + take_digits(2).number);
  }

  std::string_view rest_;
};

using date_part = moment_reader::part;

std::optional<double> days_of(date_part year, date_part month, date_part day) {
  namespace chrono = std::chrono;
  if (year.digits == 2) year.number += year.number < 30 ? 2000 : 1900;
  if (year.number < 1000 || month.digits > 2 || day.digits == 0 || day.digits > 2) return std::nullopt;
  const chrono::year_month_day date(chrono::year(year.number), chrono::month(static_cast<unsigned>(month.number)),
                                    chrono::day(static_cast<unsigned>(day.number)));
  if (!date.ok()) return std::nullopt;
  return (chrono::sys_days(date) - chrono::sys_days(chrono::year(1899) / 12 / 30)).count();
}

std::optional<double> take_date(moment_reader& reader, date_order order) {
  reader.skip_weekday();
  const date_part first = reader.take_date_part();
  if (first.digits == 0 && !first.is_month) return std::nullopt;
  const char mark = reader.take_any("-/. ");
  if (mark == '.') reader.take_any(" ");
  const date_part second = reader.take_date_part();
  // Only a month's name needs no mark before it, as in 05Mar2024.
  if (mark == 0 && !second.is_month) return std::nullopt;
  const bool is_named = first.is_month || second.is_month;
  if (is_named) {
    reader.take_any("-/.,");
    reader.take_any(" ");
  } else if (mark == ' ' || reader.take_any({&mark, 1}) == 0) {
    return std::nullopt;
  }
  const date_part third = reader.take_digits(4);
  if (first.is_month && second.is_month) return std::nullopt;
  if (first.digits == 4) return days_of(first, second, third);
  if (first.is_month) return days_of(third, first, second);
  if (order == date_order::year_first && third.digits <= 2) return days_of(first, second, third);
  if (second.is_month) return days_of(third, second, first);
  // 1.2.10 is a version's number.
  if (mark == '.' && third.digits == 2 && first.digits + second.digits != 4) return std::nullopt;
  const std::optional<double> by_day = order == date_order::month_first ? std::nullopt : days_of(third, second, first);
  const std::optional<double> by_month = order == date_order::day_first ? std::nullopt : days_of(third, first, second);
  if (by_day && by_month && by_day != by_month) return std::nullopt;
  return by_day ? by_day : by_month;
}

}  // namespace

std::optional<value> parse_moment(std::string_view text, date_order order) {
  moment_reader reader(text);
  const std::optional<double> days = take_date(reader, order);
  if (days && reader.is_done()) return value{*days, value_kind::date};
  if (days) {
    reader.take_any(",");
    if (reader.take_any("T ") == 0) return std::nullopt;
    reader.take_any(" ");
  } else {
    reader = moment_reader(text);
  }
  const std::optional<double> seconds = reader.take_time(days.has_value());
  if (!seconds || !reader.is_done()) return std::nullopt;
  return value{days.value_or(0) + *seconds / seconds_in_day, days ? value_kind::date_time : value_kind::time};
}

bool begins_as_a_date_may(std::string_view text) {
  const auto fits = [&](std::string_view name) {
    return (text[0] | ' ') == name[0] && (text[1] | ' ') == name[1] && (text[2] | ' ') == name[2];
  };
  return text.size() > 3 && (std::ranges::any_of(months, fits) || std::ranges::any_of(weekdays, fits));
}

bool may_be_year(std::string_view text) {
  const date_part year = moment_reader(text).take_digits(4);
  return text.size() == 4 && year.number >= 1900 && year.number < 2100;
}

}  // namespace tabular
