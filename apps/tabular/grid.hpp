#pragma once

#include "tabular/sheet.hpp"

namespace tabular {

/// Delimited text as a spreadsheet shows it: each record is a row, even a blank one, and rows may differ in length.
/// It refers to the text that it was made from.
struct grid {
  static constexpr std::int64_t bookmark_rows = 16;

  std::string_view text;             ///< Without a byte order mark.
  bool has_byte_order_mark = false;  ///< Or was converted from another encoding.
  dialect form{};
  notations spelling{};
  std::int64_t rows = 0;  ///< Without the blank lines at the end.
  std::size_t width = 0;  ///< Up to the last column that has anything.
  std::optional<std::int64_t> header_row{};
  std::vector<std::string> notices{};
  std::vector<std::size_t> bookmarks{};            ///< Where every so many rows start.
  std::function<void()> spare_memory{};            ///< As in a sheet.
  std::shared_ptr<const std::string> converted{};  ///< Likewise.

  [[nodiscard]] notation notation_of(std::size_t column) const { return spelling.of(column); }
  void pass_over(const record& part) const;
  [[nodiscard]] std::int64_t first_data_row() const { return header_row.value_or(-1) + 1; }

  /// Calls `visit(row's number, fields)` for the rows from `first` up to `last`.
  template <class Visit>
  void for_each_row(std::int64_t first, std::int64_t last, const Visit& visit) const {
    if (first >= last) return;
    record_reader reader(text.substr(bookmarks[static_cast<std::size_t>(first / bookmark_rows)]), form);
    for (std::int64_t row = first - first % bookmark_rows; row < last && reader.next(); ++row) {
      if (row >= first) visit(row, reader.fields());
      pass_over(reader.current());
    }
  }
};

/// Throws a std::runtime_error with the file and the line, also at the first row or column past those limits.
grid parse_grid(const std::string& name, std::string_view bytes, const hints& given, std::int64_t longest,
                std::size_t widest, std::function<void()> spare_memory = {});

}  // namespace tabular
