// What an asset loses in a period, from its cost down to its salvage value.

#include "calc/functions/day_count.hpp"

namespace calc {
namespace {

/// Of the functions that go through the periods one by one.
constexpr double most_periods = 1e6;

value straight_line(call& c) {
  const auto [cost, salvage, life] = numbers<3>(c);
  c.fail_if(life == 0, error::division_by_zero);
  return (cost - salvage) / life;
}

value sum_of_years(call& c) {
  const auto [cost, salvage, life, period] = numbers<4>(c);
  if (c.follows_excel()) require(c, salvage >= 0 && period > 0 && period <= life);
  return (cost - salvage) * (life - period + 1) / (life * (life + 1) / 2);
}

/// The rate has three decimals. The first year has that many months, and the rest of twelve come after the life.
value fixed_decline(call& c) {
  const auto [cost, salvage, life, period] = numbers<4>(c);
  const f64 months = whole(c, 4, 12);
  require(c, months >= 1 && months <= 12 && life > 0 && life <= 1200 && period > 0 && period <= life + 1 && cost > 0 &&
                 salvage >= 0 && salvage <= cost);
  const f64 rate = rounded_down(1000 * (1 - pow(salvage / cost, 1 / life)) + 0.5) / 1000;
  const f64 first = cost * rate * months / 12;
  const boolean is_after_life = period > life;
  const f64 full_years = max(floor(min(period, life)) - select(is_after_life, 1.0, 2.0), 0.0);
  const f64 later = (cost - first) * pow(1 - rate, full_years) * rate * select(is_after_life, (12 - months) / 12, 1.0);
  return select(period < 1 && boolean(!c.follows_excel()), 0.0, select(period < 2, first, later));
}

/// Of an asset that is worth that much, and loses that part of it.
f64 declined(const f64& worth, const f64& salvage, const f64& rate) {
  return max(min(worth * rate, worth - salvage), 0.0);
}

value double_decline(call& c) {
  const auto [cost, salvage, life, period] = numbers<4>(c);
  const f64 rate = min(positive(c, 4, 2) / life, 1.0);
  require(c, salvage >= 0 && salvage <= cost && period >= 1 && period <= life);
  return declined(cost * pow(1 - rate, period - 1), salvage, rate);
}

/// Each period counts as far as it lies between the start and the end. The straight line takes over once it gives more.
value variable_decline(call& c) {
  const f64 cost = c.number(0);
  const f64 salvage = c.number(1);
  const f64 life = c.number(2);
  const f64 start = c.number(3);
  const f64 end = c.number(4);
  const f64 factor = number_or(c, 5, 2);
  const boolean may_switch = c.number(6, 0) == 0;
  require(c, start >= 0 && start <= end && end <= life && end <= most_periods && cost >= 0 && salvage <= cost &&
                 factor > 0);
  f64 worth = cost;
  f64 sum;
  // Excel's whole periods begin at the start's fraction, after a short first one.
  const f64 stub = c.follows_excel() ? start - floor(start) : f64(0.0);
  yoke::for_(-1, yoke::cast<int>(min(ceil(end - stub), most_periods)), [&](const i32& period) {
    const f64 passed = max(period + stub, 0.0);
    const f64 length = select(period < 0, stub, 1.0);
    const f64 straight = (worth - salvage) / (life - passed);
    const f64 declining = declined(worth, salvage, min(factor / life, 1.0));
    const f64 loss = select(may_switch, max(straight, declining), declining);
    sum += loss * max(min(end - passed, length) - max(start - passed, 0.0), 0.0);
    worth -= loss * length;
  });
  return sum;
}

/// The arguments of the French methods, whose period 0 runs from the purchase to the end of that accounting year.
struct french_asset {
  explicit french_asset(call& c) : cost(positive(c, 0)), salvage(c.number(3)), rate(positive(c, 5)) {
    const day_count count(c, 6);
    const date bought = count.dates.argument(c, 1);
    const date first_end = count.dates.argument(c, 2);
    period = trunc(c.number(4));
    require(c, bought.serial <= first_end.serial && salvage >= 0 && salvage <= cost && period >= 0);
    first_years = count.years(bought, first_end);
  }

  f64 cost, salvage, rate, period, first_years;
};

value french_straight_line(call& c) {
  const french_asset a(c);
  const f64 yearly = a.cost * a.rate;
  const f64 left = a.cost - a.salvage - yearly * (a.first_years + a.period - 1);
  return select(a.period == 0, yearly * a.first_years, clamp(left, 0.0, yearly));
}

/// In whole units of money. When the next loss would pass the salvage value, half of what is left goes at once.
value french_decline(call& c) {
  const french_asset a(c);
  const f64 life = 1 / a.rate;
  const f64 rate = a.rate * select(life < 3, 1.0, select(life < 5, 1.5, select(life <= 6, 2.0, 2.5)));
  require(c, a.period <= most_periods);
  f64 loss = round(a.first_years * rate * a.cost);
  f64 worth = a.cost - loss;
  yoke::for_(0, yoke::cast<int>(min(a.period, most_periods)), [&](const i32& passed) {
    loss = round(rate * worth);
    yoke::if_(worth - a.salvage < loss, [&] {
      loss = select(passed + 1 == a.period, round(worth / 2), 0.0);
      yoke::break_();
    });
    worth -= loss;
  });
  return loss;
}

}  // namespace

std::span<const function> depreciation_functions() {
  static const std::vector<function> all{
      {"SLN", 3, 3, straight_line},        {"SYD", 4, 4, sum_of_years},     {"DB", 4, 5, fixed_decline},
      {"DDB", 4, 5, double_decline},       {"VDB", 5, 7, variable_decline}, {"AMORLINC", 6, 7, french_straight_line},
      {"AMORDEGRC", 6, 7, french_decline},
  };
  return all;
}

}  // namespace calc
