#pragma once

#include "command/table_input.hpp"

namespace command {

/// Writes some of a table's rows or columns in the format that the output's name asks for. Where that is the table's
/// own, they are as they were typed.
class table_output {
 public:
  /// Throws a std::runtime_error if the table cannot be written in that format.
  table_output(std::filesystem::path path, const tabular::source& file);

  /// Either the rows or the columns must be all. It warns if what is left will need flags to be read.
  void write(const tabular::indices& rows, const tabular::indices& columns) const;

 private:
  [[nodiscard]] bool is_own_format() const;
  [[nodiscard]] std::string as_workbook(const std::string& csv) const;
  void warn_of_misreading(std::string_view text, std::size_t width) const;

  std::filesystem::path path_;
  const tabular::source& file_;
  std::string format_;
};

}  // namespace command
