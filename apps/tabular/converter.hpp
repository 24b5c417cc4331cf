#pragma once

#include <cmath>
#include <unordered_map>

#include "tabular/dataset.hpp"

namespace tabular {

/// Turns one column's cells into floats. It adds the words that are new to the column.
class converter {
 public:
  converter(const source& file, column& own, bool is_label = false);

  [[nodiscard]] std::size_t position() const { return column_->position; }

  [[nodiscard]] static bool is_gap(double cell) { return std::isnan(cell); }
  /// A word that the column had from the start, such as the class NA, is no gap.
  [[nodiscard]] bool is_gap(const field& cell) const;

  /// Each throws a std::runtime_error that names the row.
  float operator()(std::size_t row, double number);
  float operator()(std::size_t row, const field& cell);
  /// NaN, or the code of `gap_word`.
  float gap();

  /// Adds a notice if words were taken as one for differing only in their case.
  void tell_of_merged_words(std::vector<std::string>& notices) const;

 private:
  [[noreturn]] void refuse(std::size_t row, std::string_view what) const;
  [[noreturn]] void refuse_word(std::size_t row, const field& cell) const;
  float code_of(const std::string& word);

  const source* file_;
  column* column_;
  bool is_label_;
  notation notation_;
  std::size_t known_words_;
  bool minds_case_;
  std::unordered_map<std::string, std::size_t> codes_;  ///< By each spelling that was met.
  std::unordered_map<std::string, std::size_t> folded_codes_;
  std::set<std::string> allowed_;  ///< Folded. Any word is, if it is empty.
  std::optional<std::pair<std::string, std::size_t>> first_merged_;
};

}  // namespace tabular
