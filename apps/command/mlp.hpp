#pragma once

#include "command/table_input.hpp"
#include "mlp/training.hpp"

namespace command {

struct training_request {
  table_input input;
  mlp::training_settings settings;
  std::filesystem::path output;
  std::filesystem::path plot;
  bool json = false;
};

/// Returns 0, or 128 plus the signal that interrupted it.
int run_training(const training_request& request);

struct prediction_request {
  std::filesystem::path model;
  table_input input;
  std::filesystem::path output;
  bool json = false;
};

void run_prediction(const prediction_request& request);

}  // namespace command
