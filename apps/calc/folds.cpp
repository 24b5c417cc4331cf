#include "calc/folds.hpp"

#include <cmath>

namespace calc {
namespace {

using state = fold::state;
using cells = std::span<const value>;

// A total is a count, a sum, and what the sum has lost to rounding.
void add_exactly(state& s, const f64& x) {
  const f64 sum = s[1] + x;
  const f64 taken = sum - s[1];
  s[2] += (s[1] - (sum - taken)) + (x - taken);
  s[1] = sum;
}

void count_if(f64& count, const boolean& is_on) { count += select(is_on, 1.0, 0.0); }

void add_to_total(state& s, const boolean& is_on, const f64& x) {
  count_if(s[0], is_on);
  add_exactly(s, select(is_on, x, 0.0));
}

void add_number(state& s, cells c) { add_to_total(s, c[0].is_number(), c[0].number); }

void merge_totals(state& s, const state& other) {
  add_exactly(s, other[1]);
  for (std::size_t k = 0; k < s.size(); ++k) {
    if (k != 1) s[k] += other[k];
  }
}

void merge_extremes(state& s, const state& other) {
  s[0] += other[0];
  s[1] = min(s[1], other[1]);
  s[2] = max(s[2], other[2]);
}

void add_to_extremes(state& s, const boolean& is_on, const f64& x) {
  merge_extremes(s, {select(is_on, 1.0, 0.0), select(is_on, x, HUGE_VAL), select(is_on, x, -HUGE_VAL)});
}

void add_to_bounds(state& s, cells c) { add_to_extremes(s, c[0].is_number(), c[0].number); }

void add_pair(state& s, cells c, const f64& term) { add_to_total(s, c[0].is_number() && c[1].is_number(), term); }

template <void (*add)(state&, cells)>
void add_as_number(state& s, cells c) {
  value taken = c[0].without_truths();
  taken.tag = select(taken.is_text(), 0, taken.tag);
  add(s, {&taken, 1});
}

// Moments are kept about an origin among the numbers, so that large ones lose nothing. After the count, each variable
// has its origin, the sum of its distances from that, and the sum of their squares. Last is the sum of the products.
constexpr std::size_t x_at = 1;
constexpr std::size_t y_at = 4;
constexpr std::size_t xy_at = 7;

bool is_paired(const state& s) { return s.size() > xy_at; }

f64 add_distance(state& s, std::size_t at, const boolean& is_on, const f64& x) {
  s[at] = select(s[0] == 0 && is_on, x, s[at]);
  const f64 distance = select(is_on, x - s[at], 0.0);
  s[at + 1] += distance;
  s[at + 2] += distance * distance;
  return distance;
}

void add_to_moments(state& s, cells c) {
  const boolean is_on = c.front().is_number() && c.back().is_number();
  const f64 dx = add_distance(s, x_at, is_on, c.back().number);
  if (is_paired(s)) s[xy_at] += dx * add_distance(s, y_at, is_on, c.front().number);
  count_if(s[0], is_on);
}

/// The same moments about the origins that `target` has.
state moved(state s, const state& target) {
  const auto step = [&](std::size_t at) { return select(s[0] == 0, 0.0, s[at] - target[at]); };
  if (is_paired(s)) s[xy_at] += step(x_at) * s[y_at + 1] + step(y_at) * (s[x_at + 1] + s[0] * step(x_at));
  for (std::size_t at = x_at; at + 2 < s.size(); at += 3) {
    s[at + 2] += step(at) * (2 * s[at + 1] + s[0] * step(at));
    s[at + 1] += s[0] * step(at);
  }
  return s;
}

/// The origins become the means.
void merge_moments(state& s, const state& other) {
  state merged = s;
  merged[0] += other[0];
  for (std::size_t at = x_at; at + 2 < s.size(); at += 3) {
    const f64 origin = select(s[0] == 0, other[at], s[at]);
    merged[at] = origin + (s[at + 1] + other[at + 1] + select(other[0] == 0, 0.0, other[0] * (other[at] - origin))) /
                              max(merged[0], 1.0);
  }
  const state a = moved(s, merged);
  const state b = moved(other, merged);
  for (std::size_t k = 0; k < s.size(); ++k) s[k] = k == 0 || k == x_at || k == y_at ? merged[k] : a[k] + b[k];
}

}  // namespace

moments::moments(const state& of) : count(of[0]) {
  const f64 shift_x = of[x_at + 1] / count;
  mean_x = of[x_at] + shift_x;
  xx = max(of[x_at + 2] - of[x_at + 1] * shift_x, 0.0);
  if (!is_paired(of)) return;
  const f64 shift_y = of[y_at + 1] / count;
  mean_y = of[y_at] + shift_y;
  yy = max(of[y_at + 2] - of[y_at + 1] * shift_y, 0.0);
  xy = of[xy_at] - of[y_at + 1] * shift_x;
}

namespace folds {

const fold sums{{0, 0, 0}, add_number, merge_totals, error::wrong_type};
const fold squares{{0, 0, 0},
                   [](state& s, cells c) { add_to_total(s, c[0].is_number(), c[0].number * c[0].number); },
                   merge_totals,
                   error::wrong_type};
const fold products{.start = {0, 0, 0},
                    .add =
                        [](state& s, cells c) {
                          f64 all = c[0].number;
                          for (const value& factor : c.subspan(1)) all *= factor.number;
                          add_to_total(s, true, all);
                        },
                    .merge = merge_totals,
                    .counts_empty_cells = true};
const fold matches{.start = {0, 0, 0}, .add = add_number, .merge = merge_totals, .counts_empty_cells = true};
const fold numbers{{0, 0, 0}, add_number, merge_totals, empty, false};
const fold filled{{0, 0, 0}, [](state& s, cells c) { count_if(s[0], !c[0].is_empty()); }, merge_totals, empty, false};

const fold product{{0, 1},
                   [](state& s, cells c) {
                     count_if(s[0], c[0].is_number());
                     s[1] *= select(c[0].is_number(), c[0].number, 1.0);
                   },
                   [](state& s, const state& other) { s[0] += other[0], s[1] *= other[1]; },
                   error::wrong_type};

const fold bounds{{0, HUGE_VAL, -HUGE_VAL}, add_to_bounds, merge_extremes};
const fold truths{{0, HUGE_VAL, -HUGE_VAL},
                  [](state& s, cells c) {
                    const value taken = c[0].without_truths();
                    add_to_extremes(s, taken.is_number(), select(taken.number != 0, 1.0, 0.0));
                  },
                  merge_extremes,
                  error::wrong_type};

const fold logarithms{{0, 0, 0, 0, 0},
                      [](state& s, cells c) {
                        const boolean is_on = c[0].is_number();
                        add_to_total(s, is_on && c[0].number > 0, log(c[0].number));
                        count_if(s[3], is_on && c[0].number == 0);
                        count_if(s[4], is_on && c[0].number < 0);
                      },
                      merge_totals};

const fold spread{std::vector<double>(y_at), add_to_moments, merge_moments};
const fold pairs{std::vector<double>(xy_at + 1), add_to_moments, merge_moments};

const fold reciprocals{{0, 0, 0, 0},
                       [](state& s, cells c) {
                         add_to_total(s, c[0].is_number() && c[0].number > 0, 1 / c[0].number);
                         count_if(s[3], c[0].is_number() && c[0].number <= 0);
                       },
                       merge_totals};
const fold truth_count{{0, 0, 0},
                       [](state& s, cells c) {
                         const value taken = c[0].without_truths();
                         add_to_total(s, taken.is_number(), select(taken.number != 0, 1.0, 0.0));
                       },
                       merge_totals,
                       error::wrong_type};

const fold differences_of_squares{
    {0, 0, 0},
    [](state& s, cells c) { add_pair(s, c, (c[0].number - c[1].number) * (c[0].number + c[1].number)); },
    merge_totals};
const fold sums_of_squares{
    {0, 0, 0},
    [](state& s, cells c) { add_pair(s, c, c[0].number * c[0].number + c[1].number * c[1].number); },
    merge_totals};
const fold squared_differences{{0, 0, 0, 0, 0},
                               [](state& s, cells c) {
                                 const f64 square = (c[0].number - c[1].number) * (c[0].number - c[1].number);
                                 add_pair(s, c, square);
                                 s[3] += select(c[0].is_number() && c[1].is_number(), 0.0, square);
                                 count_if(s[4], c[0].is_text() || c[1].is_text());
                               },
                               merge_totals};

const fold sums_of_all{sums.start, add_as_number<add_number>, merge_totals, empty};
const fold bounds_of_all{bounds.start, add_as_number<add_to_bounds>, merge_extremes, empty};
const fold spread_of_all{spread.start, add_as_number<add_to_moments>, merge_moments, empty};

}  // namespace folds
}  // namespace calc
