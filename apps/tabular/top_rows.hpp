#pragma once

#include "tabular/sample.hpp"

namespace tabular {

/// Tells titles and headers from data, by the rows after them.
class top_rows {
 public:
  enum class verdict : std::uint8_t { data, likely_header, header };

  top_rows(const sample& of, const hints& given);

  /// The first row that is not a title.
  [[nodiscard]] const sample::row& first() const;
  [[nodiscard]] verdict judge(const sample::row& row) const;
  /// Whether the next row has only words over the numeric columns: a header under a title, or units under a header.
  [[nodiscard]] bool has_words_below(const sample::row& row) const;

 private:
  struct column_facts {
    int numbers = 0;
    int fractions = 0;
    int years = 0;  ///< Among the numbers: whole ones that could be years.
    int dates = 0;  ///< Likewise.
    int words = 0;
    bool repeats = false;

    [[nodiscard]] bool is_numeric() const { return numbers > words; }
  };
  /// How a row's cells fit their columns.
  struct evidence {
    std::size_t words_over_numbers = 0;  ///< Or dates over other numbers.
    std::size_t years = 0;               ///< Among the numbers: years, over numbers of which none is one.
    std::size_t new_words = 0;           ///< Over words that repeat.
    std::size_t known_words = 0;
    std::size_t over_fractions = 0;
    std::vector<double> numbers;
  };

  [[nodiscard]] evidence weigh(const sample::row& row) const;
  [[nodiscard]] bool recurs(const sample::row& row, std::size_t column) const;
  [[nodiscard]] bool has_trainings_names(const sample::row& row) const;
  [[nodiscard]] bool has_trainings_words(const sample::row& row) const;
  [[nodiscard]] bool is_title(const sample::row& row) const;
  [[nodiscard]] bool numbers_its_columns(const sample::row& row, const evidence& found) const;

  const sample& sample_;
  const hints& given_;
  std::vector<column_facts> columns_;
};

}  // namespace tabular
