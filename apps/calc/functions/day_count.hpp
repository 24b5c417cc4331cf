#pragma once

#include "calc/functions/calendar.hpp"

namespace calc {

/// Days in months of 30 each, as DAYS360 counts them.
i32 days_of_360(const calendar& dates, const date& from, const date& to, const boolean& is_european);

/// How a security counts days. Its *basis* is 0 for 30/360 as in the USA, 1 for actual/actual, 2 for actual/360, 3 for
/// actual/365, and 4 for 30/360 as in Europe. In all members, `from` is not after `to`.
class day_count {
 public:
  /// With that argument as the basis.
  day_count(call& c, std::size_t k);

  [[nodiscard]] boolean has_30_day_months() const { return basis_ == 0 || basis_ == 4; }
  [[nodiscard]] boolean has_actual_years() const { return basis_ == 1; }
  /// Unless it has actual years.
  [[nodiscard]] f64 days_in_year() const { return select(basis_ == 3, 365.0, 360.0); }

  [[nodiscard]] f64 days(const date& from, const date& to) const;
  /// As YEARFRAC.
  [[nodiscard]] f64 years(const date& from, const date& to) const;
  /// For simple interest. In Excel that is `years`, but Calc has a rule of its own.
  [[nodiscard]] f64 years_of_interest(const date& from, const date& to) const;

  calendar dates;

 private:
  f64 basis_;
  bool is_excels_;
};

/// A security from its purchase to its maturity, which are the first two arguments.
struct holding : day_count {
  holding(call& c, std::size_t basis_at)
      : day_count(c, basis_at), settlement(dates.argument(c, 0)), maturity(dates.argument(c, 1)) {
    require(c, settlement.serial < maturity.serial);
  }

  date settlement, maturity;
};

/// An argument that gives the coupons in a year.
i32 frequency_in(call& c, std::size_t k);

}  // namespace calc
