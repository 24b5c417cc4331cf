#include "mlp/prediction.hpp"

#include <cmath>

#include "mlp/network.hpp"

namespace mlp {

std::vector<double> predict(const model& trained, const tabular::dataset& data) {
  if (data.rows() == 0) return {};
  const yoke::scoped_timer timer("predict");
  const examples all(data);
  pass over(all, tabular::all_indices(data.rows()));
  network(trained, 120).forward_all(over);
  const auto guesses = over.guesses.read_span();
  std::vector<double> predictions(guesses.begin(), guesses.end());
  if (!trained.is_regression()) return predictions;
  for (double& scaled : predictions) scaled = scaled / trained.of_label.factors[0] + trained.of_label.offsets[0];
  return predictions;
}

assessment assess(const model& trained, const tabular::dataset& data, std::span<const double> predictions) {
  assessment result;
  const std::size_t classes = data.columns.label.words.size();
  if (classes <= 1000) result.confusion.assign(classes, std::vector<std::size_t>(classes));
  double total = 0;
  for (std::size_t row = 0; row < data.rows(); ++row) {
    const double label = data.labels[row] + data.columns.label.origin;
    if (std::isnan(label)) continue;
    ++result.rows;
    total += trained.is_regression() ? std::pow(predictions[row] - label, 2) : predictions[row] == label;
    if (!result.confusion.empty())
      ++result.confusion[static_cast<std::size_t>(label)][static_cast<std::size_t>(predictions[row])];
  }
  if (result.rows == 0) return {};
  result.accuracy = total / static_cast<double>(result.rows);
  if (!trained.is_regression()) return result;
  result.root_mean_squared_error = std::sqrt(result.accuracy);
  result.accuracy = 1 / (1 + *result.root_mean_squared_error * trained.of_label.factors[0]);
  return result;
}

}  // namespace mlp
