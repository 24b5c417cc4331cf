#pragma once

#include <filesystem>

#include "tabular/sheet.hpp"

namespace command {

struct calc_request {
  std::filesystem::path input;
  tabular::hints hints;
  std::vector<std::string> formulas;
  std::filesystem::path output;
  std::optional<std::string> sheet;
  bool verify = false;
  bool json = false;
  bool show_kernel = false;
};

/// Returns 0, or 1 if --verify finds a difference.
int run_calc(const calc_request& request);

void print_functions();

}  // namespace command
