// Securities with coupons. Prices are for a face value of 100.

#include "calc/functions/day_count.hpp"
#include "calc/functions/roots.hpp"

namespace calc {
namespace {

/// The period between two coupons that a day lies in. Coupons fall on the anchor's day of the month, or on the last if
/// the anchor is one.
struct coupon_period {
  coupon_period(const day_count& count, const i32& frequency, const date& anchor, const date& day) {
    const calendar& dates = count.dates;
    const i32 months = 12 / frequency;
    const i32 day_of_month = select(dates.ends_month(anchor), 31, anchor.day);
    const auto coupon = [&](const i32& before) {
      return dates.in_month(anchor.months() - before * months, day_of_month);
    };
    const i32 near = yoke::cast<int>(floor(yoke::cast<double>(anchor.months() - day.months()) / months));
    left = near + select(coupon(near).serial > day.serial, 1, 0);
    start = coupon(left);
    end = coupon(left - 1);
    passed = count.days(start, day);
    length = select(count.has_actual_years(), end.serial - start.serial, count.days_in_year() / frequency);
    to_come = select(count.has_30_day_months(), length - passed, end.serial - day.serial);
  }

  i32 left;  ///< The coupons after the day, up to the anchor.
  date start, end;
  f64 passed, to_come, length;  ///< In days.
};

struct bond : holding {
  /// The basis follows the frequency.
  bond(call& c, std::size_t frequency_at)
      : holding(c, frequency_at + 1),
        frequency(frequency_in(c, frequency_at)),
        period(*this, frequency, maturity, settlement),
        is_excels(c.follows_excel()) {}

  /// The periods until the next coupon.
  [[nodiscard]] f64 wait() const {
    return (is_excels ? period.length - period.passed : period.to_come) / period.length;
  }

  /// Without the interest that has accrued. In the last period, Excel's interest is simple.
  [[nodiscard]] f64 price(const f64& rate, const f64& yield, const f64& redemption) const {
    const f64 coupon = 100 * rate / frequency;
    const f64 gain = yield / frequency;
    const f64 force = log1p(gain);
    const f64 coupons = select(gain == 0, period.left, -expm1(-period.left * force) / gain);
    f64 worth = (coupon * coupons + redemption * exp(-period.left * force)) * exp((1 - wait()) * force);
    if (is_excels) worth = select(period.left == 1, (coupon + redemption) / (1 + gain * wait()), worth);
    return worth - coupon * period.passed / period.length;
  }

  i32 frequency;
  coupon_period period;
  bool is_excels;
};

coupon_period period_of(call& c) { return bond(c, 2).period; }

value bond_price(call& c) {
  const bond held(c, 5);
  const auto [rate, yield] = numbers<2>(c, 2);
  require(c, rate >= 0 && yield >= 0);
  return bounded(c, held.price(rate, yield, positive(c, 4)));
}

value bond_yield(call& c) {
  const bond held(c, 5);
  const f64 rate = c.number(2);
  require(c, rate >= 0);
  const f64 price = positive(c, 3);
  const f64 redemption = positive(c, 4);
  const auto excess = [&](const f64& yield) { return held.price(rate, yield, redemption) - price; };
  return bounded(c, root_of(excess, 0.0, yoke::cast<double>(-held.frequency), 1e12));
}

/// Macaulay's: the mean time until the payments, each weighted by its worth.
value duration(call& c, bool is_modified) {
  const bond held(c, 4);
  const auto [rate, yield] = numbers<2>(c, 2);
  require(c, rate >= 0 && yield >= 0);
  const i32 count = held.period.left;
  const f64 coupon = rate / held.frequency;
  const f64 growth = 1 + yield / held.frequency;
  const f64 wait =
      held.is_excels ? held.wait() : held.years(held.settlement, held.maturity) * held.frequency - (count - 1);
  f64 discount = 1;
  f64 worth;
  f64 weighted;
  yoke::for_(0, count, [&](const i32& k) {
    const f64 payment = (coupon + select(k + 1 == count, 1.0, 0.0)) * discount;
    worth += payment;
    weighted += (wait + k) * payment;
    discount /= growth;
  });
  return bounded(c, weighted / worth / held.frequency / (is_modified ? growth : f64(1.0)));
}

/// Calc takes no notice of the coupons. Excel counts whole periods, and parts of one at both ends; and with a last
/// argument of FALSE it starts at the first coupon, once that is paid.
value accrued_interest(call& c) {
  const day_count count(c, 6);
  const date issue = count.dates.argument(c, 0);
  const date first_coupon = count.dates.argument(c, 1);
  const date settlement = count.dates.argument(c, 2);
  const f64 yearly = positive(c, 3) * number_or(c, 4, 1000);
  const i32 frequency = frequency_in(c, 5);
  require(c, yearly > 0 && issue.serial < settlement.serial);
  if (!c.follows_excel()) return bounded(c, yearly * count.years_of_interest(issue, settlement));
  const coupon_period first(count, frequency, first_coupon, issue);
  const coupon_period last(count, frequency, first_coupon, settlement);
  const f64 since_coupon = last.passed / last.length;
  const f64 across = count.days(issue, first.end) / first.length + (first.left - last.left - 1) + since_coupon;
  const f64 periods = select(first.left == last.left, count.days(issue, settlement) / last.length, across);
  const boolean skips_first = c.number(7, 1) == 0 && settlement.serial > first_coupon.serial;
  return bounded(c, yearly / frequency * select(skips_first, since_coupon - last.left, periods));
}

}  // namespace

std::span<const function> bond_functions() {
  static const std::vector<function> all{
      {"COUPPCD", 3, 4, [](call& c) { return calendar(c).result(c, period_of(c).start.serial); }},
      {"COUPNCD", 3, 4, [](call& c) { return calendar(c).result(c, period_of(c).end.serial); }},
      {"COUPNUM", 3, 4, [](call& c) { return value::finite(yoke::cast<double>(period_of(c).left)); }},
      {"COUPDAYS", 3, 4, [](call& c) { return value::finite(period_of(c).length); }},
      {"COUPDAYBS", 3, 4, [](call& c) { return value::finite(period_of(c).passed); }},
      {"COUPDAYSNC", 3, 4, [](call& c) { return value::finite(period_of(c).to_come); }},
      {"PRICE", 6, 7, bond_price},
      {"YIELD", 6, 7, bond_yield},
      {"DURATION", 5, 6, [](call& c) { return duration(c, false); }},
      {"MDURATION", 5, 6, [](call& c) { return duration(c, true); }},
      {"ACCRINT", 6, 8, accrued_interest},
  };
  return all;
}

}  // namespace calc
