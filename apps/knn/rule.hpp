#pragma once

// From a row's neighbours to a prediction, and from predictions to an accuracy.

#include "knn/neighbours.hpp"

namespace knn {

inline constexpr int largest_k = 256;

struct rule {
  int k = 1;
  /// If not 0, a row is right when this many of its neighbours share its class, whichever class has the most.
  int count_to_pass = 0;
  /// For regression, the standard deviation of the labels. For classes, 0.
  float spread = 0;

  [[nodiscard]] bool is_regression() const { return spread != 0; }

  /// Inside a kernel: 1 for a wrong class and 0 for the right one, or the squared error in spreads. The k neighbours
  /// are in order.
  [[nodiscard]] yoke::f32 loss(const yoke::f32& label, std::span<const yoke::f32> neighbours_labels) const;
  /// The same in plain C++.
  [[nodiscard]] float loss(float label, std::span<const float> neighbours_labels) const;

  /// The part that is right, or 1 / (1 + root mean squared error / spread).
  template <class Real>
  [[nodiscard]] Real accuracy(const Real& mean_loss) const {
    using std::sqrt;
    return is_regression() ? Real(1 / (1 + sqrt(mean_loss))) : Real(1 - mean_loss);
  }
};

/// The standard deviation, for a rule.
float spread_of(std::span<const float> labels);

/// Each query's loss by its list, for each of `sets`: `into[set * queries.padded_count() + query]`.
void find_losses(const points& known, const points& queries, const neighbour_lists& lists, std::int64_t sets,
                 const rule& how, yoke::buffer<float>& into);

/// The same for one set.
std::vector<float> losses_of(const points& known, const points& queries, const rule& how, const neighbour_lists& lists);
/// Searches too, by all columns.
std::vector<float> losses_of(const points& known, const points& queries, const rule& how, skip passed_over,
                             const progress& done = {});

}  // namespace knn
