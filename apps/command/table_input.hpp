#pragma once

#include "tabular/dataset.hpp"

namespace command {

/// What the command line says of the tables to learn from.
struct table_input {
  std::filesystem::path data;
  std::filesystem::path labels;
  std::filesystem::path test;
  std::filesystem::path test_labels;
  tabular::hints hints;
  tabular::column_choice columns;
};

/// Those tables. Reading them prints their notices on standard error.
struct tables {
  explicit tables(const table_input& input);

  tabular::source file;
  tabular::dataset data;
  std::optional<tabular::dataset> test;
};

}  // namespace command
