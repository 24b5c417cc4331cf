#pragma once

#include <cmath>

#include "calc/tracer.hpp"

namespace calc {

/// Inside a kernel: the numbers of a call's lists, as if they were sorted. An error in a list becomes the call's
/// result. A list with no index needs no room either: it is walked a few times for each answer.
class ranked_numbers {
 public:
  explicit ranked_numbers(call& c);

  /// How many are less than x, and how many are at most x.
  [[nodiscard]] std::pair<i64, i64> counts_up_to(const f64& x) const;
  /// The one that has `k` before it, and the next or, after the last, the same. Any numbers if there is none.
  [[nodiscard]] std::pair<f64, f64> pair_at(const i64& k) const;
  [[nodiscard]] f64 at(const i64& k) const { return pair_at(k).first; }

  i64 count;

 private:
  struct list {
    operand_set operands;
    const sorted_cells* order = nullptr;
    key_span places{};
  };

  call& call_;
  std::vector<list> lists_;
  f64 least_ = HUGE_VAL;  ///< These two are known unless there is just one list, with an index.
  f64 most_ = -HUGE_VAL;
};

}  // namespace calc
