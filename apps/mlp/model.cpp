#include "mlp/model.hpp"

#include <fmt/format.h>

#include <cmath>

namespace mlp {
namespace {

/// Of each of the `width` columns in `values`, which are kept from an origin of 0. Gaps do not count.
scaling standardise(std::span<const float> values, std::size_t width, const tabular::indices& rows) {
  scaling result{std::vector<double>(width), std::vector<double>(width)};
  std::vector<double> counts(width);
  const auto for_each_value = [&](const auto& visit) {
    for (const std::size_t row : rows) {
      for (std::size_t k = 0; k < width; ++k) {
        if (const float value = values[row * width + k]; !std::isnan(value)) visit(k, value);
      }
    }
  };
  for_each_value([&](std::size_t k, float value) {
    result.offsets[k] += value;
    ++counts[k];
  });
  for (std::size_t k = 0; k < width; ++k) result.offsets[k] /= std::max(counts[k], 1.0);
  for_each_value([&](std::size_t k, float value) { result.factors[k] += std::pow(value - result.offsets[k], 2); });
  for (std::size_t k = 0; k < width; ++k)
    result.factors[k] = result.factors[k] <= 1e-60 * counts[k] ? 0 : 1 / std::sqrt(result.factors[k] / counts[k]);
  return result;
}

}  // namespace

std::int64_t input_count(const tabular::schema& columns) {
  std::int64_t count = 0;
  for (const tabular::column& feature : columns.features) count += feature.is_nominal ? std::ssize(feature.words) : 1;
  return count;
}

std::int64_t output_count(const tabular::schema& columns) {
  return columns.label.is_nominal ? std::ssize(columns.label.words) : 1;
}

model outline_model(const tabular::dataset& data, const tabular::indices& rows, std::span<const int> hidden_widths,
                    activation hidden) {
  if (hidden_widths.size() > most_hidden_layers)
    throw std::invalid_argument(fmt::format("The limit is {} hidden layers.", most_hidden_layers));
  model result{data.columns, hidden};
  std::int64_t weights = 0;
  for (std::size_t k = 0; k <= hidden_widths.size(); ++k) {
    const layer next{k == 0 ? input_count(data.columns) : hidden_widths[k - 1],
                     k < hidden_widths.size() ? hidden_widths[k] : output_count(data.columns)};
    if (next.outputs < 1) throw std::invalid_argument("A hidden layer needs at least one unit.");
    weights += next.size();
    if (weights > most_weights)
      throw std::invalid_argument(fmt::format(
          "The network has over {} weights, which is the limit.\nLower --hidden, or --ignore columns with many words.",
          most_weights));
    result.layers.push_back(next);
  }

  const std::vector<tabular::column>& features = data.columns.features;
  const scaling by_column = standardise(data.values, features.size(), rows);
  for (std::size_t k = 0; k < features.size(); ++k) {
    const bool is_nominal = features[k].is_nominal;
    const std::size_t inputs = result.of_inputs.offsets.size() + (is_nominal ? features[k].words.size() : 1);
    result.of_inputs.offsets.resize(inputs, is_nominal ? 0 : features[k].origin + by_column.offsets[k]);
    result.of_inputs.factors.resize(inputs, is_nominal ? 1 : by_column.factors[k]);
  }
  if (!result.is_regression()) return result;
  result.of_label = standardise(data.labels, 1, rows);
  result.of_label.offsets[0] += data.columns.label.origin;
  if (result.of_label.factors[0] == 0) result.of_label.factors[0] = 1;
  return result;
}

}  // namespace mlp
