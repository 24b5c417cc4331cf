#pragma once

// A table as numbers to learn from.

#include "tabular/source.hpp"

namespace tabular {

inline constexpr std::size_t most_rows = std::size_t{1} << 24;
inline constexpr double largest_number = 1e37;

/// In a nominal feature, a missing value is a word of its own.
inline constexpr std::string_view gap_word = "?";

/// A column is its name, or its number from 1. In the lists, `2-5` is several.
struct column_choice {
  std::string label{};  ///< If empty, the last.
  std::vector<std::string> ignored{};
  std::vector<std::string> nominal{};  ///< To be read as words, even where they are numbers.
  bool regression = false;
  std::vector<std::string> kept{};  ///< To be used, even if they are row ids.
};

struct column {
  std::string name;      ///< Empty if the file has no header.
  std::size_t position;  ///< In the file, from 0.
  bool is_nominal = false;
  /// A numeric column's values are kept as their distance from this, so that a float holds what tells them apart. It is
  /// the number in their span that is nearest to 0.
  double origin = 0;
  /// A nominal column's values are kept as positions in this.
  std::vector<std::string> words{};
  bool has_gaps = false;
  bool has_dates = false;
};

/// The position of a label that a file does not have.
inline constexpr std::size_t absent = ~std::size_t{0};

struct schema {
  std::vector<column> features;
  column label;
  std::size_t width;  ///< The file's.
  std::optional<char> decimal{};
  char separator = ',';
  date_order dates = date_order::unknown;
  std::optional<std::vector<std::string>> missing_words{};  ///< If they are not the usual ones.

  /// Adds what helps to read another file with these columns.
  [[nodiscard]] hints informing(hints given) const;
};

/// The rows that have a label, and with `drops_rows_with_gaps` every feature too.
struct dataset {
  std::string name;
  schema columns;
  std::vector<float> values{};  ///< Each row's features. A missing number is NaN.
  std::vector<float> labels{};
  std::vector<std::size_t> source_rows{};
  std::size_t rows_left_out = 0;
  std::vector<std::string> notices{};

  [[nodiscard]] std::size_t rows() const { return labels.size(); }
};

/// Each throws a std::runtime_error with the file and, where there is one, the line and the column.
dataset read_dataset(const source& file, const column_choice& choice = {});
/// For test rows. If both files have names, columns are matched by those. New words are added to the result's schema.
dataset read_dataset(const source& file, schema like);
/// The same for rows to predict. The file may lack the label's column, and a label that is missing is NaN.
dataset read_unlabelled(const source& file, schema like);

}  // namespace tabular
