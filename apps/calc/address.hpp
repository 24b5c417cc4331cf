#pragma once

// Cells' addresses, such as $B7. Rows and columns count from 0 here.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace calc {

inline constexpr std::int64_t most_rows = std::int64_t{1} << 24;
inline constexpr std::int64_t most_columns = 16'384;

/// The rows from `first` up to but not including `last`.
struct row_span {
  std::int64_t first = 0;
  std::int64_t last = 0;

  [[nodiscard]] std::int64_t size() const { return last - first; }
  [[nodiscard]] bool meets(row_span other) const { return first < other.last && other.first < last; }
};

struct address {
  std::int64_t column = 0;
  std::optional<std::int64_t> row{};  ///< None for an end of whole columns, as in A:C.
  bool fixes_column = false;
  bool fixes_row = false;
  bool has_column = true;  ///< Not for an end of whole rows, as in 1:3.

  /// Whether it is no cell, and so can only be an end of a range.
  [[nodiscard]] bool is_whole_line() const { return !row || !has_column; }
};

/// In any letter case.
std::optional<address> parse_address(std::string_view word);
std::string column_name(std::int64_t column);
std::string cell_name(std::int64_t column, std::int64_t row);

/// The length of the name, address or number that `text` begins with.
std::size_t word_length(std::string_view text);
/// The length of what `text` begins with in quotes, inside which a quote is doubled; or npos if they are not closed.
std::size_t quoted_length(std::string_view text);

/// The rows that a formula names without a $.
std::vector<std::int64_t> moving_rows_in(std::string_view formula);

/// Whether a formula names a cell of that column, or a range that covers it.
bool refers_to_column(std::string_view formula, std::int64_t column);

/// A formula as it becomes when it is copied that far. A reference that leaves the sheet becomes #REF!.
std::string copied(std::string_view formula, std::int64_t down, std::int64_t across = 0);

/// Whether it calls TODAY, NOW, RAND or RANDBETWEEN.
bool is_volatile(std::string_view formula);

}  // namespace calc
