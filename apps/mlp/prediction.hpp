#pragma once

#include "mlp/model.hpp"

namespace mlp {

/// Each row's class, as a position among the label's words, or its quantity. The data was read with the model's schema.
std::vector<double> predict(const model& trained, const tabular::dataset& data);

/// Of the rows that have a label.
struct assessment {
  std::size_t rows = 0;
  /// The part that is right, or 1 / (1 + root mean squared error / the training labels' standard deviation).
  double accuracy = 0;
  std::optional<double> root_mean_squared_error{};
  /// By true class and then by predicted class, if there are at most 1,000.
  std::vector<std::vector<std::size_t>> confusion{};
};

assessment assess(const model& trained, const tabular::dataset& data, std::span<const double> predictions);

}  // namespace mlp
