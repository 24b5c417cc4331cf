#pragma once

// What a spreadsheet takes for a value, and not for a text.

#include <cstdint>
#include <optional>
#include <string_view>

namespace tabular {

enum class value_kind : std::uint8_t { number, percentage, money, boolean, date, time, date_time };

struct value {
  /// 15% is 0.15, TRUE is 1, a date counts the days since 1899-12-30, and a time is a part of a day.
  double number;
  value_kind kind = value_kind::number;
};

/// How to read a date such as 03/01/24. One that begins with four digits, or names its month, needs no order.
enum class date_order : std::uint8_t {
  unknown,  ///< A date is a value only if it has just one reading.
  day_first,
  month_first,
  year_first
};

struct notation {
  char decimal = '.';
  date_order dates = date_order::unknown;
};

/// Such as `1,200.5`, `(5)`, `-5%`, `$5`, `5,20 €`, `TRUE`, `2024-01-31`, `5 Mar 2024` or `1:05 PM`. A number that is
/// too large for a double is infinite.
std::optional<value> parse_value(std::string_view text, notation how);

/// In whichever notation has a reading for it.
std::optional<value> parse_any_value(std::string_view text);
inline bool is_value(std::string_view text) { return parse_any_value(text).has_value(); }

}  // namespace tabular
