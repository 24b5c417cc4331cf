#pragma once

#include "tabular/sheet.hpp"

namespace tabular {

/// The first records that are not blank, as one separator cuts them.
struct sample {
  struct row {
    record whole;
    std::vector<field> fields;
    std::size_t filled_width;
  };

  sample(std::string_view text, char by);

  /// Whether it has the table's columns.
  [[nodiscard]] bool is_whole(const row& any) const { return any.fields.size() >= width && any.filled_width <= width; }

  char separator;
  std::vector<row> rows;
  std::size_t usual_count = 0;
  std::size_t usual_rows = 0;  ///< Those with that count of fields.
  std::size_t width = 0;       ///< Without the empty fields that all of those end in.
  double values = 0;           ///< In such a row, on average.
  double words = 0;
};

/// By the separator that is given, or else fits best. A file of one column gets a separator that does not cut it; if
/// `one_column_is_likely`, spaces separate only numbers. Throws a std::runtime_error where one column and several fit
/// alike.
sample sample_of(const std::string& name, std::string_view text, const hints& given, bool one_column_is_likely = false);

}  // namespace tabular
