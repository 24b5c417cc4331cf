#pragma once

// Dates and times in the forms of ISO 8601, as workbooks hold them and as CSV output has them.

#include <optional>
#include <string>

#include "calc/formats.hpp"

namespace calc {

/// The days since 1899-12-30 of 1900-03-01. Excel has a 29 February before that, so its earlier numbers are one less.
inline constexpr double first_common_day = 61;

/// The days since `day_zero` of 2024-01-31 or 2024-01-31T12:30:15.5Z, or the days in 12:30:15 or PT36H30M. A time zone
/// is ignored, since a cell has none.
std::optional<double> days_in_iso(std::string_view text, double day_zero = 0);

/// Appends the day that many after 1899-12-30 as 2024-01-31, with its time of day if it has one or `with_time`. False
/// if its year has not four digits.
bool append_date(std::string& to, double days, bool with_time);

/// Appends that many days as 12:30:15 or 36:30:00. False if they are negative, or 10,000 hours or more.
bool append_time(std::string& to, double days);

}  // namespace calc
