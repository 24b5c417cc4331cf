#pragma once

// A trained network, on the host.

#include <array>

#include "tabular/dataset.hpp"

namespace mlp {

inline constexpr std::size_t most_hidden_layers = 256;
inline constexpr std::int64_t most_weights = std::int64_t{1} << 28;

enum class activation : std::uint8_t { relu, tanh, sigmoid };
inline constexpr std::array<std::string_view, 3> activation_names{"relu", "tanh", "sigmoid"};

struct layer {
  std::int64_t inputs;
  std::int64_t outputs;
  /// A row for each input, and last a row of biases.
  std::vector<float> weights{};

  [[nodiscard]] std::int64_t size() const { return (inputs + 1) * outputs; }
  bool operator==(const layer&) const = default;
};

/// `(value - offset) * factor` is what the network sees, for each of its inputs or outputs.
struct scaling {
  std::vector<double> offsets;
  std::vector<double> factors;
};

/// A numeric feature is one input, and a nominal one has an input for each word, which is 0 or 1. The outputs are the
/// logits of the classes, or the scaled label.
struct model {
  tabular::schema columns;
  activation hidden = activation::relu;
  scaling of_inputs{};
  scaling of_label{};  ///< Empty for classes.
  std::vector<layer> layers{};

  [[nodiscard]] bool is_regression() const { return !columns.label.is_nominal; }
};

std::int64_t input_count(const tabular::schema& columns);
std::int64_t output_count(const tabular::schema& columns);

/// With no weights yet. Numbers are scaled to a mean of 0 and a standard deviation of 1 over those rows. Throws
/// std::invalid_argument for a shape beyond the limits.
model outline_model(const tabular::dataset& data, const tabular::indices& rows, std::span<const int> hidden_widths,
                    activation hidden);

}  // namespace mlp
