#pragma once

#include "mlp/descent.hpp"

namespace mlp {

struct epoch {
  int number;  ///< From 1.
  int out_of;
  double loss;  ///< The mean over its batches, each before it was learnt.
  std::optional<double> validation_loss;
  double seconds;
};

struct training_settings {
  std::vector<int> hidden{128};
  activation function = activation::relu;
  optimiser by = optimiser::adam;
  std::optional<double> rate{};  ///< By default 0.002 for Adam and 0.02 for SGD.
  double momentum = 0.9;
  /// Whether the rate falls in a straight line, to 0 at the end.
  bool decays = true;
  std::optional<int> batch{};   ///< By default a sixteenth of the rows, from 8 to 128.
  std::optional<int> epochs{};  ///< By default enough for 3,000 batches, from 10 to 100.
  /// Stop after this many epochs in which the validation loss was not the lowest yet, and keep the epoch that had it.
  std::optional<int> patience{};
  std::optional<double> validation{};  ///< The part of the rows to hold out; by default 0.1 with `patience`.
  std::uint64_t seed = 1;
  std::function<void(const epoch&)> on_epoch{};
  /// Is asked before each batch.
  std::function<bool()> is_interrupted{};
};

struct training {
  model trained;
  std::vector<epoch> history;
  int kept_epoch = 0;  ///< Whose weights the model has. 0 if it was interrupted in the first.
  bool interrupted = false;
};

/// The weights depend on the data and the settings alone, on any exact devices. It takes the data, to free its memory
/// once the devices have it. Throws a std::exception whose message is for the user.
training train(tabular::dataset data, const training_settings& settings);

}  // namespace mlp
