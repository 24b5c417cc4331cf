#include "calc/functions/family.hpp"
#include "calc/search/ranked_numbers.hpp"

namespace calc {
namespace {

f64 as_real(const i64& count) { return yoke::cast<double>(count); }
i64 as_count(const f64& x) { return yoke::cast<std::int64_t>(floor(snapped(x))); }

/// For a list that has too few numbers.
cell too_few(call& c) { return c.follows_excel() ? error::number : error::wrong_type; }

value rank_among(call& c, bool averages_ties) {
  const f64 x = c.number(0);
  const ranked_numbers all(c);
  const auto [less, at_most] = all.counts_up_to(x);
  c.fail_if(less == at_most, error::not_available);
  const i64 before = select(c.number(2, 0) != 0, less, all.count - at_most);
  return value::finite(as_real(before) + (averages_ties ? as_real(at_most - less + 1) / 2 : f64(1.0)));
}

value kth_number(call& c, bool from_top) {
  const ranked_numbers all(c);
  const f64 given = c.number(1);
  const i64 k = from_top && c.follows_excel() ? -as_count(-given) : as_count(given);
  c.fail_if(snapped(given) < 1 || k > all.count, too_few(c));
  return value::finite(all.at(from_top ? all.count - k : k - 1));
}

value middle_number(call& c) {
  const ranked_numbers all(c);
  c.fail_if(all.count == 0, too_few(c));
  const auto [low, high] = all.pair_at((all.count - 1) >> 1);
  return value::finite(select((all.count & 1) == 1 || low == high, low, low / 2 + high / 2));
}

/// `position` counts from 0, and may lie between two numbers.
value number_at_position(const ranked_numbers& all, const f64& position) {
  const i64 k = as_count(position);
  const auto [low, high] = all.pair_at(k);
  const f64 part = position - as_real(k);
  return select(part > 0, low + part * (high - low), low);
}

value percentile(call& c, const f64& share) {
  const ranked_numbers all(c);
  c.fail_if(share < 0 || share > 1, error::invalid_argument);
  c.fail_if(all.count == 0, too_few(c));
  return number_at_position(all, share * as_real(all.count - 1));
}

value exclusive_percentile(call& c, const f64& share) {
  const ranked_numbers all(c);
  const f64 position = snapped(share * as_real(all.count + 1));
  c.fail_if(share <= 0 || share >= 1, error::invalid_argument);
  c.fail_if(all.count == 0, too_few(c));
  c.fail_if(position < 1 || position > as_real(all.count), c.follows_excel() ? error::number : error::parameter_list);
  return number_at_position(all, position - 1);
}

f64 quarters(call& c) { return floor(snapped(c.number(1))) / 4; }

/// Calc rounds to significant digits, and Excel cuts off after decimal places.
value percent_rank(call& c, bool is_exclusive) {
  const ranked_numbers all(c);
  const f64 x = c.number(1);
  const f64 digits = c.is_given(2) ? floor(snapped(c.number(2))) : f64(3.0);
  const auto [less, at_most] = all.counts_up_to(x);
  c.fail_if(digits < 1, error::invalid_argument);
  c.fail_if(all.count == 0, too_few(c));
  c.fail_if(at_most == 0 || less == all.count, c.follows_excel() ? error::not_available : error::wrong_type);
  const auto [low, high] = all.pair_at(less - 1);
  const f64 position = as_real(less) - select(less < at_most, 0.0, (high - x) / (high - low));
  const f64 share = is_exclusive ? (position + 1) / as_real(all.count + 1) : position / as_real(all.count - 1);
  const f64 zeros = c.follows_excel() ? f64(0.0) : select(share > 0, -1 - floor(log10(share)), 0.0);
  const f64 scale = round(pow(10.0, min(digits + zeros, 22.0)));
  const f64 scaled = c.follows_excel() ? floor(snapped(share * scale)) : round(share * scale);
  return select(all.count == 1, 1.0, scaled / scale);
}

/// Of equally frequent numbers, Calc takes the least and Excel the first.
value most_frequent(call& c) {
  const ranked_numbers all(c);
  i64 most;
  f64 best;
  c.for_each_number([&](const boolean& is_on, const f64& x) {
    const auto [less, at_most] = all.counts_up_to(x);
    const i64 times = select(is_on, at_most - less, 0);
    best = select(times > most || (times == most && x < best && !c.follows_excel()), x, best);
    most = max(most, times);
  });
  c.fail_if(most < 2, c.follows_excel() ? error::not_available : error::wrong_type);
  return value::finite(best);
}

value trimmed_mean(call& c) {
  const ranked_numbers all(c);
  const f64 share = c.number(1);
  c.fail_if(share < 0 || share >= 1, error::invalid_argument);
  c.fail_if(all.count == 0, too_few(c));
  const i64 dropped = as_count(share * as_real(all.count)) >> 1;
  const f64 low = all.at(dropped);
  const f64 high = all.at(all.count - 1 - dropped);
  summary kept(folds::sums);
  const auto add = [&](const f64& x) {
    const value term = value::finite(x);
    folds::sums.add(kept.state, {&term, 1});
  };
  c.for_each_number([&](const boolean& is_on, const f64& x) { add(select(is_on && x > low && x < high, x, 0.0)); });
  add(low * as_real(all.counts_up_to(low).second - dropped));
  add(high * as_real(all.count - dropped - all.counts_up_to(high).first));
  return select(low == high, low, total(kept.state).sum / as_real(all.count - 2 * dropped));
}

}  // namespace

std::span<const function> rank_functions() {
  const auto of_list = [](std::string_view names, std::size_t most, value (*body)(call&), std::size_t list = 0) {
    return function{names, 2, most, body, reads::ranked}.with_ranges(list, list);
  };
  static const std::vector<function> all{
      of_list(
          "RANK RANK.EQ", 3, [](call& c) { return rank_among(c, false); }, 1),
      of_list(
          "RANK.AVG", 3, [](call& c) { return rank_among(c, true); }, 1),
      of_list("LARGE", 2, [](call& c) { return kth_number(c, true); }),
      of_list("SMALL", 2, [](call& c) { return kth_number(c, false); }),
      of_list("PERCENTILE PERCENTILE.INC", 2, [](call& c) { return percentile(c, c.number(1)); }),
      of_list("PERCENTILE.EXC", 2, [](call& c) { return exclusive_percentile(c, c.number(1)); }),
      of_list("QUARTILE QUARTILE.INC", 2, [](call& c) { return percentile(c, quarters(c)); }),
      of_list("QUARTILE.EXC", 2, [](call& c) { return exclusive_percentile(c, quarters(c)); }),
      of_list("PERCENTRANK PERCENTRANK.INC", 3, [](call& c) { return percent_rank(c, false); }),
      of_list("PERCENTRANK.EXC", 3, [](call& c) { return percent_rank(c, true); }),
      of_list("TRIMMEAN", 2, trimmed_mean),
      {"MEDIAN", 1, function::many, middle_number, reads::ranked},
      {"MODE MODE.SNGL", 1, function::many, most_frequent, reads::ranked},
  };
  return all;
}

}  // namespace calc
