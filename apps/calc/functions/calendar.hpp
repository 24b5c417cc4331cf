#pragma once

// Dates inside a kernel. A *serial* is a day's number in a workbook.

#include "calc/functions/family.hpp"

namespace calc {

using yoke::i32;

struct date {
  /// Since January of the year 0.
  [[nodiscard]] i32 months() const { return 12 * year + month - 1; }

  i32 serial, year, month, day;
};

/// The Gregorian calendar, counted from 30 December 1899 or from 1 January 1904. In Excel's count from 1900, that year
/// has a 29 February, whose serial is 60; the days before it are numbered from 1 January as 1.
class calendar {
 public:
  explicit calendar(const call& c);

  [[nodiscard]] date date_of(const i32& serial) const;
  /// The serial of the first day of a month, which is given as by `date::months`.
  [[nodiscard]] i32 start_of(const i32& months) const;
  [[nodiscard]] i32 length_of(const i32& months) const { return start_of(months + 1) - start_of(months); }
  /// That day of the month, or its last one if it is too short.
  [[nodiscard]] date in_month(const i32& months, const i32& day) const;
  [[nodiscard]] boolean ends_month(const date& of) const { return of.serial + 1 == start_of(of.months() + 1); }
  /// From 0 for Monday.
  [[nodiscard]] i32 weekday(const i32& serial) const;

  /// Whether the workbook has such a day.
  [[nodiscard]] boolean has(const f64& serial) const;
  /// The day that an argument falls on.
  [[nodiscard]] date argument(call& c, std::size_t k) const;
  [[nodiscard]] value result(call& c, const i32& serial) const;

 private:
  int origin_;  ///< The day with serial 0, counted from 30 December 1899.
  bool is_excels_;
};

/// The remainder that is not negative.
inline i32 modulo(const i32& a, int b) { return (a % b + b) % b; }

}  // namespace calc
