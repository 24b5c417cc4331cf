#include "calc/functions.hpp"

namespace calc {
namespace {

/// The terms of an annuity. The two amounts are those of its present value, future value and payment that are given.
struct annuity {
  explicit annuity(call& c)
      : rate(c.number(0)),
        periods(c.number(1)),
        first(c.number(2)),
        second(c.number(3, 0)),
        is_in_advance(c.number(4, 0) != 0) {}

  /// What 1 grows to in that many periods.
  [[nodiscard]] f64 growth(const f64& over) const { return pow(1 + rate, over); }
  /// What a payment of 1 in each of that many periods grows to.
  [[nodiscard]] f64 savings(const f64& over) const {
    const f64 gain = select(rate > -1, expm1(over * log1p(rate)), growth(over) - 1);
    return select(rate == 0, over, gain / rate * select(is_in_advance, 1 + rate, 1.0));
  }

  f64 rate, periods, first, second;
  boolean is_in_advance;
};

value payment(call& c) {
  const annuity a(c);
  c.fail_if(a.rate < -1, error::number);
  return -(a.second + a.first * a.growth(a.periods)) / a.savings(a.periods);
}

value present_value(call& c) {
  const annuity a(c);
  return a.first * a.savings(-a.periods) - a.second * a.growth(-a.periods);
}

value future_value(call& c) {
  const annuity a(c);
  return -(a.second * a.growth(a.periods) + a.first * a.savings(a.periods));
}

value net_present_value(call& c) {
  const f64 yearly = 1 + c.number(0);
  c.check_lists();
  f64 growth = 1;
  f64 worth;
  c.for_each_number([&](const boolean& is_on, const f64& x) {
    growth = select(is_on, growth * yearly, growth);
    worth += select(is_on, x / growth, 0.0);
  });
  return worth;
}

}  // namespace

std::span<const function> finance_functions() {
  static const std::vector<function> all{
      {"PMT", 3, 5, payment},
      {"PV", 3, 5, present_value},
      {"FV", 3, 5, future_value},
      {"NPV", 2, function::many, net_present_value, reads::lists, nullptr, 1},
  };
  return all;
}

}  // namespace calc
