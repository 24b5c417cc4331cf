// Securities that pay once, at maturity. Prices are for a face value of 100.

#include "calc/functions/day_count.hpp"

namespace calc {
namespace {

/// Two amounts above 0 after the dates, and then the basis.
struct discounted {
  discounted(call& c, f64 (day_count::*measure)(const date&, const date&) const)
      : first(positive(c, 2)), second(positive(c, 3)) {
    const holding held(c, 4);
    years = (held.*measure)(held.settlement, held.maturity);
  }

  f64 first, second, years;
};

value discount_rate(call& c) {
  const auto [price, redemption, years] = discounted(c, &day_count::years);
  return bounded(c, (1 - price / redemption) / years);
}

value simple_yield(call& c, const discounted& terms) {
  const auto& [price, redemption, years] = terms;
  return bounded(c, (redemption / price - 1) / years);
}

value discounted_price(call& c) {
  const auto [discount, redemption, years] = discounted(c, &day_count::years_of_interest);
  return bounded(c, redemption * (1 - discount * years));
}

value amount_received(call& c) {
  const auto [investment, discount, years] = discounted(c, &day_count::years_of_interest);
  if (c.follows_excel()) require(c, discount * years < 1);
  return bounded(c, investment / (1 - discount * years));
}

value interest_at_maturity(call& c) {
  const holding held(c, 4);
  const f64 rate = positive(c, 2);
  const f64 face = number_or(c, 3, 1000);
  require(c, face > 0);
  return bounded(c, face * rate * held.years_of_interest(held.settlement, held.maturity));
}

/// With interest from an earlier day, which the buyer pays the seller as far as it has accrued.
struct accruing {
  accruing(call& c, std::size_t basis_at) : rate(c.number(3)) {
    const holding held(c, basis_at);
    const date start = held.dates.argument(c, 2);
    require(c, rate >= 0 && start.serial <= held.settlement.serial);
    accrued = 100 * rate * held.years(start, held.settlement);
    interest = 100 * rate * held.years(start, held.maturity);
    years = held.years(held.settlement, held.maturity);
  }

  [[nodiscard]] f64 price(const f64& yield, const f64& redemption) const {
    return (redemption + interest) / (1 + yield * years) - accrued;
  }
  [[nodiscard]] f64 yield(const f64& price, const f64& redemption) const {
    return ((redemption + interest) / (price + accrued) - 1) / years;
  }

  f64 rate, accrued, interest, years;
};

value price_at_maturity(call& c) {
  const f64 yield = c.number(4);
  require(c, yield >= 0);
  return bounded(c, accruing(c, 5).price(yield, 100.0));
}

value yield_at_maturity(call& c) {
  const f64 price = positive(c, 4);
  return bounded(c, accruing(c, 5).yield(price, 100.0));
}

/// A bond in a last period of odd length has only one payment left.
value odd_last_period(call& c, bool gives_price) {
  const accruing terms(c, 7);
  const f64 given = c.number(4);
  const f64 redemption = positive(c, 5);
  frequency_in(c, 6);
  require(c, terms.rate > 0 && (gives_price ? given >= 0 : given > 0));
  return bounded(c, gives_price ? terms.price(given, redemption) : terms.yield(given, redemption));
}

enum class bill : std::uint8_t { price, yield, yield_as_bond };

/// The days of a treasury bill. Excel takes the actual ones, up to a year. Calc counts months of 30 days and both ends,
/// in a slightly different way for each function.
f64 bill_days(call& c, bill asked) {
  const calendar dates(c);
  const date from = dates.argument(c, 0);
  const date to = dates.argument(c, 1);
  if (c.follows_excel()) {
    require(c, from.serial < to.serial && to.serial <= dates.in_month(from.months() + 12, from.day).serial);
    return yoke::cast<double>(to.serial - from.serial);
  }
  const date after = dates.date_of(to.serial + 1);
  require(c, asked == bill::yield ? from.serial < to.serial : from.serial <= to.serial);
  if (asked == bill::price) {
    const f64 days = day_count(c, c.count()).days(from, after);
    require(c, fmod(days, 360.0) != 0);
    return days;
  }
  const i32 days =
      asked == bill::yield ? days_of_360(dates, from, to, false) + 1 : days_of_360(dates, from, after, false);
  require(c, days <= 360);
  return yoke::cast<double>(days);
}

value bill_price(call& c) {
  const f64 days = bill_days(c, bill::price);
  const f64 price = 100 * (1 - positive(c, 2) * days / 360);
  if (c.follows_excel()) require(c, price > 0);
  return bounded(c, price);
}

value bill_yield(call& c) {
  const f64 days = bill_days(c, bill::yield);
  return bounded(c, (100 / positive(c, 2) - 1) * 360 / days);
}

/// Beyond half a year, Excel allows for the coupon that a bond would have paid by then.
value bill_as_bond(call& c) {
  const f64 days = bill_days(c, bill::yield_as_bond);
  const f64 discount = positive(c, 2);
  const f64 price = 1 - discount * days / 360;
  const f64 simple = discount / price * 365 / 360;
  if (!c.follows_excel()) return bounded(c, simple);
  require(c, price > 0);
  const f64 gain = 1 / price - 1;
  const f64 years = days / max(days, 365.0);
  return bounded(c, select(days <= 182, simple, 2 * gain / (years + sqrt(years * years + (2 * years - 1) * gain))));
}

/// 1.02 in sixteenths is 1 2/16.
value fractional_price(call& c, bool gives_decimal) {
  const f64 x = c.number(0);
  const f64 parts = trunc(c.number(1));
  if (c.follows_excel()) c.fail_if(parts == 0, error::division_by_zero);
  require(c, parts > 0);
  f64 power = 1;
  yoke::while_([&] { return power < parts; }, [&] { power *= 10; });
  return bounded(c, trunc(x) + (x - trunc(x)) * (gives_decimal ? power / parts : parts / power));
}

}  // namespace

std::span<const function> security_functions() {
  static const std::vector<function> all{
      {"DISC", 4, 5, discount_rate},
      {"PRICEDISC", 4, 5, discounted_price},
      {"YIELDDISC", 4, 5, [](call& c) { return simple_yield(c, {c, &day_count::years}); }},
      {"INTRATE", 4, 5, [](call& c) { return simple_yield(c, {c, &day_count::years_of_interest}); }},
      {"RECEIVED", 4, 5, amount_received},
      {"ACCRINTM", 3, 5, interest_at_maturity},
      {"PRICEMAT", 5, 6, price_at_maturity},
      {"YIELDMAT", 5, 6, yield_at_maturity},
      {"ODDLPRICE", 7, 8, [](call& c) { return odd_last_period(c, true); }},
      {"ODDLYIELD", 7, 8, [](call& c) { return odd_last_period(c, false); }},
      {"TBILLPRICE", 3, 3, bill_price},
      {"TBILLYIELD", 3, 3, bill_yield},
      {"TBILLEQ", 3, 3, bill_as_bond},
      {"DOLLARDE", 2, 2, [](call& c) { return fractional_price(c, true); }},
      {"DOLLARFR", 2, 2, [](call& c) { return fractional_price(c, false); }},
  };
  return all;
}

}  // namespace calc
