#pragma once

#include "tabular/dataset.hpp"

namespace command {

/// What the command line says of the tables to learn from.
struct table_input {
  std::filesystem::path data;
  std::filesystem::path labels;
  std::filesystem::path test;
  std::filesystem::path test_labels;
  std::optional<std::string> sheet;
  std::optional<std::string> test_sheet;
  tabular::hints hints;
  tabular::column_choice columns;

  /// Refuses an output that cannot be written, or would replace one of these files or `other`.
  void require_writable(const std::filesystem::path& output, const std::filesystem::path& other = {}) const;
};

/// As a source's constructor, but it also reads a sheet of a workbook.
tabular::source open_table(const std::filesystem::path& path, const std::filesystem::path& labels,
                           const std::optional<std::string>& sheet, tabular::hints hints, bool is_brief);

/// On standard error.
void print_notices(const tabular::dataset& data);

/// Those tables. Reading them prints their notices on standard error.
struct tables {
  /// `is_brief` is as for a source.
  explicit tables(const table_input& input, bool is_brief = false);

  tabular::source file;
  tabular::dataset data;
  std::optional<tabular::dataset> test;
};

}  // namespace command
