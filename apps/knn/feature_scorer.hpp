#pragma once

#include <map>

#include "knn/genetic.hpp"
#include "knn/rule.hpp"

namespace knn {

/// Scores masks of columns: each row is predicted by its k nearest other rows, by those columns. No mask is evaluated
/// twice.
class feature_scorer {
 public:
  /// There must be more than k rows.
  feature_scorer(const points& rows, const rule& how);

  /// An empty mask has an accuracy of 0.
  void operator()(population& masks, std::int64_t first);

  /// How many masks it has evaluated.
  [[nodiscard]] std::int64_t evaluations() const { return evaluations_; }

 private:
  void evaluate(std::span<const indices> masks);

  const points& rows_;
  rule rule_;
  std::int64_t batch_;  ///< The masks that there is room for.
  neighbour_lists lists_;
  yoke::buffer<float> losses_;
  std::map<indices, float> known_{{{}, 0.0F}};
  std::int64_t evaluations_ = 0;
};

}  // namespace knn
