#pragma once

// What `yoke knn` does, as a library. Each function throws a std::exception whose message is for the user. Results
// depend on the data and the settings alone, on any exact devices.

#include "knn/genetic.hpp"

namespace knn {

/// Which rows an accuracy is measured on. The first of these that is set counts.
struct validation {
  const tabular::dataset* test = nullptr;  ///< Read with the training data's schema.
  bool leave_one_out = false;              ///< Not for a selection.
  std::optional<int> folds{};
  std::optional<double> holdout{};  ///< The part of the rows.
};

/// It is regression if the data's label is numeric.
struct study_settings {
  int k = 1;
  /// See `rule`. In a selection it only steers the search.
  int count_to_pass = 0;
  bool scale = true;
  std::uint64_t seed = 1;
  /// If nothing is set: ten folds or, for a selection among over 5,000 rows, a fifth held out.
  validation on{};
  progress done{};
};

struct score {
  std::size_t rows = 0;
  double accuracy = 0;
  std::optional<std::size_t> correct{};
  std::optional<double> root_mean_squared_error{};
};

struct evaluation {
  validation on;  ///< With one field set.
  score result;
};

evaluation evaluate(const tabular::dataset& data, const study_settings& settings);

enum class target : std::uint8_t { instances, features };
enum class method : std::uint8_t { ga, drop3, drop3_then_ga };

struct selection_settings {
  target of;
  study_settings study;
  search_settings search;
  /// Features are always chosen by `ga`.
  method by = method::ga;
  /// Masks of features are scored on at most this many rows.
  std::size_t sample = 3000;
};

selection_settings default_settings(target of, bool regression);
selection_settings classic_settings(target of, bool regression);

struct selection {
  /// Positions among the data's rows or features, chosen with all rows.
  indices kept;
  std::vector<champion> history;  ///< Of that search, if it was genetic.
  validation on;
  /// On rows that the search never saw: with what it kept, and with everything.
  score reduced;
  score baseline;
  /// The mean part that those searches kept.
  double validated_fraction = 0;
};

selection select(const tabular::dataset& data, const selection_settings& settings);

}  // namespace knn
