#pragma once

#include "command/table_input.hpp"
#include "knn/study.hpp"

namespace command {

struct knn_request {
  table_input input;
  bool json = false;
  bool classic = false;
  std::filesystem::path output;
  std::filesystem::path plot;
  /// What the flags change in the preset.
  std::vector<std::function<void(knn::selection_settings&)>> changes;
};

void run_knn_evaluation(const knn_request& request);
void run_knn_selection(knn::target of, const knn_request& request);

}  // namespace command
