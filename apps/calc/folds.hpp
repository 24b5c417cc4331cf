#pragma once

// Summaries of ranges. Those of two ranges merge into that of both, which is why a growing range costs no more than a
// short one.

#include <span>
#include <vector>

#include "calc/value.hpp"

namespace calc {

struct fold {
  using state = std::vector<f64>;

  std::vector<double> start;
  /// Takes the cells at one place of the ranges.
  void (*add)(state& into, std::span<const value> cells);
  void (*merge)(state& into, const state& other);
  /// What a text gives that is written as an argument. With `empty`, it is no error.
  cell on_written_text = error::parameter_list;
  bool passes_errors = true;
  /// Whether empty cells can matter. Then a state times n must be that of n such ranges.
  bool counts_empty_cells = false;
};

/// Views of a state, by its kind of fold.
struct total {
  explicit total(const fold::state& of) : count(of[0]), sum(of[1] + of[2]) {}
  f64 count, sum;
};

struct extremes {
  explicit extremes(const fold::state& of) : count(of[0]), least(of[1]), most(of[2]) {}
  f64 count, least, most;
};

/// Of numbers x, or of pairs (y, x). `xx`, `yy` and `xy` are sums of products of the deviations from the means.
struct moments {
  explicit moments(const fold::state& of);
  f64 count, mean_x, xx, mean_y, yy, xy;
};

namespace folds {

/// Each gives a `total`: of the numbers; of their squares; of the products across ranges, in which all but numbers are
/// 0; of what a criterion lets through; and the counts of numbers and of filled cells.
extern const fold sums, squares, products, matches, numbers, filled;
/// The count of numbers and their product.
extern const fold product;
/// `extremes` of the numbers, and of whether they are not 0.
extern const fold bounds, truths;
/// A `total` of the logarithms of the numbers above 0, and then the counts of zeros and of negative numbers.
extern const fold logarithms;
/// `moments`.
extern const fold spread, pairs;
/// A `total` of the reciprocals of the numbers above 0, and then the count of the other numbers.
extern const fold reciprocals;
/// A `total` of 1 for each number that is not 0.
extern const fold truth_count;
/// A `total` over the pairs of numbers.
extern const fold differences_of_squares, sums_of_squares;
/// The same, and then the sum of the squares of the numbers that have no partner, and the count of pairs with a text.
extern const fold squared_differences;
/// As `sums`, `bounds` and `spread`, but TRUE is 1, and FALSE and texts are 0.
extern const fold sums_of_all, bounds_of_all, spread_of_all;

}  // namespace folds
}  // namespace calc
