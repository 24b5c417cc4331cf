#include <cfloat>

#include "calc/functions/family.hpp"

namespace calc {
namespace {

value sum_of(call& c) { return total(c.folded()).sum; }
value count_of(call& c) { return value::finite(total(c.folded()).count); }

value average(call& c) {
  const total all(c.folded());
  c.fail_if(all.count == 0, error::division_by_zero);
  return all.sum / all.count;
}

value extreme(call& c, f64 extremes::* end) {
  const extremes all(c.folded());
  return value::finite(select(all.count == 0, 0.0, all.*end));
}

value product(call& c) {
  const fold::state all = c.folded();
  return select(all[0] == 0, 0.0, all[1]);
}

value geometric_mean(call& c) {
  const fold::state all = c.folded();
  require(c, all[4] == 0 && (all[3] == 0 || boolean(!c.follows_excel())));
  return select(all[3] > 0, 0.0, exp(total(all).sum / total(all).count));
}

value harmonic_mean(call& c) {
  const fold::state all = c.folded();
  require(c, all[3] == 0);
  return total(all).count / total(all).sum;
}

fold::state over_pairs(call& c) {
  if (c.follows_excel()) c.fail_if(!c.within().have_one_shape(c.operands()[0]), error::not_available);
  return c.folded();
}

value sum_over_pairs(call& c) { return total(over_pairs(c)).sum; }

/// Excel takes only pairs of numbers. To Calc an empty cell is 0, and a text is an error.
value squared_distance(call& c) {
  const fold::state all = over_pairs(c);
  if (c.follows_excel()) return total(all).sum;
  c.fail_if(all[4] > 0, error::wrong_type);
  return total(all).sum + all[3];
}

/// With that many degrees of freedom lost.
f64 variance(call& c, int lost) {
  const moments all(c.folded());
  c.fail_if(all.count <= lost, error::division_by_zero);
  return all.xx / (all.count - lost);
}

value squared_deviations(call& c) {
  const moments all(c.folded());
  c.fail_if(all.count == 0, c.follows_excel() ? error::number : error::division_by_zero);
  return all.xx;
}

moments pairs(call& c, int least) {
  const moments all(c.folded());
  c.fail_if(all.count < least, error::wrong_type);
  return all;
}

value covariance(call& c, int lost) {
  const moments all = pairs(c, lost + 1);
  return all.xy / (all.count - lost);
}

f64 correlation(call& c) {
  const moments all = pairs(c, 1);
  c.fail_if(all.xx < DBL_MIN || all.yy < DBL_MIN, error::division_by_zero);
  const f64 both = all.xx * all.yy;
  return all.xy / select(both >= DBL_MIN && both <= DBL_MAX, sqrt(both), sqrt(all.xx) * sqrt(all.yy));
}

/// The line of least squares.
struct line : moments {
  line(call& c, int least) : moments(pairs(c, least)), slope(xy / xx) { c.fail_if(xx == 0, error::division_by_zero); }
  [[nodiscard]] f64 at(const f64& x) const { return mean_y + slope * (x - mean_x); }

  f64 slope;
};

value standard_error(call& c) {
  const line fit(c, 3);
  // What is left of a perfect fit is only rounding.
  return sqrt(max(difference(fit.yy, fit.slope * fit.xy), 0.0) / (fit.count - 2));
}

value forecast(call& c) {
  const f64 x = c.number(0);
  return line(c, 1).at(x);
}

}  // namespace

std::span<const function> statistics_functions() {
  using enum reads;
  constexpr std::size_t many = function::many;
  static const std::vector<function> all{
      {"SUM", 1, many, sum_of, lists, &folds::sums},
      {"SUMSQ", 1, many, sum_of, lists, &folds::squares},
      {"SUMPRODUCT", 1, many, sum_of, arrays, &folds::products, 0, error::wrong_type},
      {"PRODUCT", 1, many, product, lists, &folds::product},
      {"COUNT", 1, many, count_of, lists, &folds::numbers},
      {"COUNTA", 1, many, count_of, lists, &folds::filled},
      {"AVERAGE", 1, many, average, lists, &folds::sums},
      {"GEOMEAN", 1, many, geometric_mean, lists, &folds::logarithms},
      {"HARMEAN", 1, many, harmonic_mean, lists, &folds::reciprocals},
      {"MIN", 1, many, [](call& c) { return extreme(c, &extremes::least); }, lists, &folds::bounds},
      {"MAX", 1, many, [](call& c) { return extreme(c, &extremes::most); }, lists, &folds::bounds},
      {"COUNTIF", 2, 2, count_of, matches, &folds::matches},
      {"SUMIF", 2, 3, sum_of, matches, &folds::matches},
      {"AVERAGEIF", 2, 3, average, matches, &folds::matches},
      {"COUNTBLANK", 1, 1, count_of, matches, &folds::matches},
      {"COUNTIFS", 2, many, count_of, matches, &folds::matches},
      {"SUMIFS", 3, many, sum_of, matches, &folds::matches},
      {"AVERAGEIFS", 3, many, average, matches, &folds::matches},
      {"MINIFS", 3, many, [](call& c) { return extreme(c, &extremes::least); }, matches, &folds::bounds},
      {"MAXIFS", 3, many, [](call& c) { return extreme(c, &extremes::most); }, matches, &folds::bounds},
      {"DEVSQ", 1, many, squared_deviations, lists, &folds::spread},
      {"VAR VAR.S", 1, many, [](call& c) -> value { return variance(c, 1); }, lists, &folds::spread},
      {"VARP VAR.P", 1, many, [](call& c) -> value { return variance(c, 0); }, lists, &folds::spread},
      {"STDEV STDEV.S", 1, many, [](call& c) -> value { return sqrt(variance(c, 1)); }, lists, &folds::spread},
      {"STDEVP STDEV.P", 1, many, [](call& c) -> value { return sqrt(variance(c, 0)); }, lists, &folds::spread},
      {"AVERAGEA", 1, many, average, lists, &folds::sums_of_all},
      {"MINA", 1, many, [](call& c) { return extreme(c, &extremes::least); }, lists, &folds::bounds_of_all},
      {"MAXA", 1, many, [](call& c) { return extreme(c, &extremes::most); }, lists, &folds::bounds_of_all},
      {"VARA", 1, many, [](call& c) -> value { return variance(c, 1); }, lists, &folds::spread_of_all},
      {"VARPA", 1, many, [](call& c) -> value { return variance(c, 0); }, lists, &folds::spread_of_all},
      {"STDEVA", 1, many, [](call& c) -> value { return sqrt(variance(c, 1)); }, lists, &folds::spread_of_all},
      {"STDEVPA", 1, many, [](call& c) -> value { return sqrt(variance(c, 0)); }, lists, &folds::spread_of_all},
      {"SUMX2MY2", 2, 2, sum_over_pairs, arrays, &folds::differences_of_squares, 0, error::wrong_type},
      {"SUMX2PY2", 2, 2, sum_over_pairs, arrays, &folds::sums_of_squares, 0, error::wrong_type},
      {"SUMXMY2", 2, 2, squared_distance, arrays, &folds::squared_differences, 0, error::wrong_type},
      {"COVAR COVARIANCE.P", 2, 2, [](call& c) { return covariance(c, 0); }, arrays, &folds::pairs},
      {"COVARIANCE.S", 2, 2, [](call& c) { return covariance(c, 1); }, arrays, &folds::pairs},
      {"CORREL PEARSON", 2, 2, [](call& c) -> value { return correlation(c); }, arrays, &folds::pairs},
      {"RSQ", 2, 2,
       [](call& c) -> value {
         const f64 r = correlation(c);
         return r * r;
       },
       arrays, &folds::pairs},
      {"SLOPE", 2, 2, [](call& c) -> value { return line(c, 1).slope; }, arrays, &folds::pairs},
      {"INTERCEPT", 2, 2, [](call& c) -> value { return line(c, 1).at(0.0); }, arrays, &folds::pairs},
      {"STEYX", 2, 2, standard_error, arrays, &folds::pairs},
      {"FORECAST FORECAST.LINEAR", 3, 3, forecast, arrays, &folds::pairs, 1},
  };
  return all;
}

}  // namespace calc
