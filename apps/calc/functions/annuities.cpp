// Loans and savings with equal payments. Money that is paid out is negative.

#include <cmath>

#include "calc/functions/family.hpp"
#include "calc/functions/roots.hpp"

namespace calc {
namespace {

struct annuity {
  /// What 1 grows to in that many periods.
  [[nodiscard]] f64 growth(const f64& over) const { return pow(1 + rate, over); }
  /// What 1 at the end of each of that many periods grows to.
  [[nodiscard]] f64 savings_in_arrears(const f64& over) const {
    return select(rate == 0, over, select(rate > -1, expm1(over * log1p(rate)), growth(over) - 1) / rate);
  }
  /// What a payment of 1 is worth at the end of its period.
  [[nodiscard]] f64 head_start() const { return select(is_in_advance, 1 + rate, 1.0); }
  [[nodiscard]] f64 savings(const f64& over) const { return savings_in_arrears(over) * head_start(); }
  /// Each amount is taken to the end at which it does not overflow.
  [[nodiscard]] f64 payment(const f64& present, const f64& future) const {
    return present / savings(-periods) - future / savings(periods);
  }

  f64 rate, periods;
  boolean is_in_advance;
};

struct loan : annuity {
  loan(const annuity& terms, const f64& its_present, const f64& its_future)
      : annuity(terms), present(its_present), future(its_future), instalment(payment(present, future)) {}

  /// What is owed just after that many payments: the worth of all that is still to come.
  [[nodiscard]] f64 balance(const f64& paid) const {
    const f64 rest = instalment * savings_in_arrears(paid - periods) - future * growth(paid - periods) / head_start();
    return select(paid == 0, present, rest);
  }
  [[nodiscard]] f64 interest(const f64& period) const {
    return select(is_in_advance && period == 1, 0.0, -rate * balance(period - 1));
  }

  f64 present, future, instalment;
};

/// The arguments of PMT, PV and FV. The two amounts are those of the present value, future value and payment that are
/// given.
struct annuity_call {
  explicit annuity_call(call& c)
      : terms{c.number(0), c.number(1), c.number(4, 0) != 0}, first(c.number(2)), second(c.number(3, 0)) {}

  annuity terms;
  f64 first, second;
};

value payment(call& c) {
  const auto [terms, present, future] = annuity_call(c);
  c.fail_if(terms.rate < -1 || (terms.rate == -1 && terms.periods < 0), error::number);
  return terms.payment(present, future);
}

value present_value(call& c) {
  const auto [terms, each, future] = annuity_call(c);
  return each * terms.savings(-terms.periods) - future * terms.growth(-terms.periods);
}

value future_value(call& c) {
  const auto [terms, each, present] = annuity_call(c);
  return -(present * terms.growth(terms.periods) + each * terms.savings(terms.periods));
}

value part_of_payment(call& c, bool is_interest) {
  const auto [rate, period, periods, present] = numbers<4>(c);
  const f64 future = c.number(4, 0);
  const loan debt({rate, periods, c.number(5, 0) != 0}, present, future);
  require(c, period >= 1 && period <= periods);
  c.fail_if(rate < -1, error::number);
  return is_interest ? debt.interest(period) : debt.instalment - debt.interest(period);
}

value part_of_payments(call& c, bool is_interest) {
  const auto [rate, periods, present] = numbers<3>(c);
  const f64 first = whole(c, 3);
  const f64 last = whole(c, 4);
  const f64 timing = c.number(5);
  require(c, rate > 0 && present > 0 && first >= 1 && first <= last && last <= periods && (timing == 0 || timing == 1));
  const loan debt({rate, periods, timing == 1}, present, 0.0);
  const f64 principal = debt.balance(last) - debt.balance(first - 1);
  return is_interest ? debt.instalment * (last - first + 1) - principal : principal;
}

value period_count(call& c) {
  const auto [rate, each, present] = numbers<3>(c);
  const f64 future = c.number(3, 0);
  const f64 at_end = each * select(c.number(4, 0) != 0, 1 + rate, 1.0);
  const f64 owed = present + future;
  const f64 periods = log1p(-rate * owed / (rate * present + at_end)) / log1p(rate);
  return select(owed == 0, 0.0, select(rate == 0, -owed / each, periods));
}

value rate_of_annuity(call& c) {
  const f64 periods = positive(c, 0);
  const f64 each = c.number(1);
  const f64 present = c.number(2);
  const f64 future = c.number(3, 0);
  const boolean is_in_advance = c.number(4, 0) != 0;
  const f64 guess = number_or(c, 5, 0.1);
  // With no payments, the payment only nears 0 as the rate grows.
  const auto of_lump_sum = [&] { return select(future / present < 0, expm1(log(-future / present) / periods), NAN); };
  // The payment is nearly linear in the rate. But if both amounts have one sign there may be two rates, and then the
  // future value leads to the one that spreadsheets find.
  const auto excess = [&](const f64& rate) {
    const annuity terms{rate, periods, is_in_advance};
    return (terms.payment(present, future) - each) * select(present * future > 0, terms.savings(periods), 1.0);
  };
  const boolean has_both_signs = each * present < 0 || each * future < 0 || present * future < 0;
  return select(each == 0 || !has_both_signs, of_lump_sum, [&] { return rate_that_balances(excess, guess); });
}

/// A loan whose principal is repaid in equal parts.
value interest_on_even_principal(call& c) {
  const auto [rate, period, periods, present] = numbers<4>(c);
  return present * rate * (period / periods - 1);
}

value rate_of_growth(call& c) {
  const auto [periods, present, future] = numbers<3>(c);
  require(c, periods > 0 && present != 0);
  return pow(future / present, 1 / periods) - 1;
}

value periods_of_growth(call& c) {
  const std::array given{positive(c, 0), positive(c, 1), positive(c, 2)};
  return log(given[2] / given[1]) / log1p(given[0]);
}

f64 periods_in_year(call& c) {
  const f64 periods = whole(c, 1);
  require(c, periods >= 1);
  return periods;
}

value effective_rate(call& c) {
  const f64 rate = c.number(0);
  require(c, c.follows_excel() ? rate > 0 : rate >= 0);
  const f64 periods = periods_in_year(c);
  return expm1(periods * log1p(rate / periods));
}

value nominal_rate(call& c) {
  const f64 rate = positive(c, 0);
  const f64 periods = periods_in_year(c);
  return periods * expm1(log1p(rate) / periods);
}

}  // namespace

std::span<const function> annuity_functions() {
  static const std::vector<function> all{
      {"PMT", 3, 5, payment},
      {"PV", 3, 5, present_value},
      {"FV", 3, 5, future_value},
      {"NPER", 3, 5, period_count},
      {"RATE", 3, 6, rate_of_annuity},
      {"IPMT", 4, 6, [](call& c) { return part_of_payment(c, true); }},
      {"PPMT", 4, 6, [](call& c) { return part_of_payment(c, false); }},
      {"CUMIPMT", 6, 6, [](call& c) { return part_of_payments(c, true); }},
      {"CUMPRINC", 6, 6, [](call& c) { return part_of_payments(c, false); }},
      {"ISPMT", 4, 4, interest_on_even_principal},
      {"RRI", 3, 3, rate_of_growth},
      {"PDURATION", 3, 3, periods_of_growth},
      {"EFFECT", 2, 2, effective_rate},
      {"NOMINAL", 2, 2, nominal_rate},
  };
  return all;
}

}  // namespace calc
