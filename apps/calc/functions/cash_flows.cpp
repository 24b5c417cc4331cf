// Series of unequal payments.

#include "calc/functions/pairs.hpp"
#include "calc/functions/roots.hpp"

namespace calc {
namespace {

/// What the positive payments and the negative ones are worth at the time of the first, each at its own rate.
struct present_worth {
  present_worth(call& c, const f64& rate_of_income, const f64& rate_of_outlay) {
    f64 income_growth = 1;
    f64 outlay_growth = 1;
    c.for_each_number([&](const boolean& is_on, const f64& x) {
      income += select(is_on && x > 0, x / income_growth, 0.0);
      outlay += select(is_on && x < 0, x / outlay_growth, 0.0);
      income_growth *= select(is_on, 1 + rate_of_income, 1.0);
      outlay_growth *= select(is_on, 1 + rate_of_outlay, 1.0);
      count += select(is_on, 1.0, 0.0);
    });
  }

  f64 income, outlay, count;
};

/// What all payments are worth one period before the first.
f64 net_worth(call& c, const f64& rate) {
  f64 growth = 1;
  f64 worth;
  c.for_each_number([&](const boolean& is_on, const f64& x) {
    growth = select(is_on, growth * (1 + rate), growth);
    worth += select(is_on, x / growth, 0.0);
  });
  return worth;
}

value net_present_value(call& c) {
  const f64 rate = c.number(0);
  c.check_lists();
  return net_worth(c, rate);
}

f64 guess_in(call& c, std::size_t k) {
  const f64 guess = number_or(c, k, 0.1);
  require(c, guess > -1);
  return guess;
}

value internal_rate(call& c) {
  c.check_lists();
  const present_worth plain(c, 0.0, 0.0);
  c.fail_if(plain.income == 0 || plain.outlay == 0, error::number);
  return rate_that_balances([&](const f64& rate) { return net_worth(c, rate) * (1 + rate); }, guess_in(c, 1));
}

value modified_rate(call& c) {
  c.check_lists();
  const auto [of_borrowing, of_lending] = numbers<2>(c, 1);
  const present_worth worth(c, of_lending, of_borrowing);
  c.fail_if(worth.income == 0 || worth.outlay == 0,
            c.follows_excel() ? error::division_by_zero : error::invalid_argument);
  const f64 periods = worth.count - 1;
  return pow(-worth.income / worth.outlay * pow(1 + of_lending, periods), 1 / periods) - 1;
}

/// Payments with their dates, as worth on the first of those.
class dated_flows {
 public:
  explicit dated_flows(call& c) : flows_(c), is_excels_(c.follows_excel()) {
    boolean is_first = true;
    boolean has_text = false;
    boolean is_early = false;
    flows_.for_each([&](const value& amount, const value& day) {
      start_ = select(is_first, serial_of(day), start_);
      is_first = false;
      has_text = has_text || amount.is_text() || day.is_text();
      is_early = is_early || (day.is_number() && day.number < start_);
      has_income = has_income || amount.number > 0;
      has_outlay = has_outlay || amount.number < 0;
    });
    c.fail_if(has_text, error::wrong_type);
    require(c, flows_.have_one_length() && (is_excels_ ? !is_early : flows_.length() >= 2));
  }

  [[nodiscard]] f64 worth(const f64& rate) const {
    const f64 daily = log1p(rate) / 365;
    f64 sum;
    flows_.for_each([&](const value& amount, const value& day) {
      sum += select(amount.number == 0, 0.0, amount.number * exp((start_ - serial_of(day)) * daily));
    });
    return sum;
  }

  boolean has_income = false;
  boolean has_outlay = false;

 private:
  [[nodiscard]] f64 serial_of(const value& day) const { return is_excels_ ? floor(day.number) : day.number; }

  paired_lists flows_;
  bool is_excels_;
  f64 start_;
};

value dated_present_value(call& c) {
  const f64 rate = c.number(0);
  return bounded(c, dated_flows(c).worth(rate));
}

value dated_rate(call& c) {
  const dated_flows flows(c);
  require(c, flows.has_income && flows.has_outlay);
  return bounded(c, rate_that_balances([&](const f64& rate) { return flows.worth(rate); }, guess_in(c, 2)));
}

value scheduled_value(call& c) {
  f64 worth = c.number(0);
  c.check_lists();
  c.for_each_number([&](const boolean& is_on, const f64& rate) { worth *= select(is_on, 1 + rate, 1.0); });
  return bounded(c, worth);
}

/// The sum of a[k] x^(n + k m).
value power_series(call& c) {
  const auto [x, n, m] = numbers<3>(c);
  c.check_lists();
  c.fail_if(x == 0 && n == 0, c.follows_excel() ? error::number : error::wrong_type);
  const f64 factor = select(x == 0, 0.0, pow(x, m));
  f64 power = pow(x, n);
  f64 sum;
  c.within().for_each_cell(c.operands()[0], [&](const value& coefficient) {
    sum += select(coefficient.number == 0, 0.0, coefficient.number * power);
    power *= factor;
  });
  return bounded(c, sum);
}

}  // namespace

std::span<const function> cash_flow_functions() {
  using enum reads;
  static const std::vector<function> all{
      {"NPV", 2, function::many, net_present_value, lists, nullptr, 1},
      function{"IRR", 1, 2, internal_rate, lists}.with_ranges(0, 0),
      function{"MIRR", 3, 3, modified_rate, lists}.with_ranges(0, 0),
      function{"XNPV", 3, 3, dated_present_value, lists}.with_ranges(1, 2),
      function{"XIRR", 2, 3, dated_rate, lists}.with_ranges(0, 1),
      function{"FVSCHEDULE", 2, 2, scheduled_value, lists}.with_ranges(1, 1),
      function{"SERIESSUM", 4, 4, power_series, lists}.with_ranges(3, 3),
  };
  return all;
}

}  // namespace calc
