#pragma once

// The criteria of COUNTIF and its like.

#include "calc/text_tables.hpp"

namespace calc {

/// Which of these outcomes of a comparison meet a criterion.
namespace relation {
inline constexpr std::int64_t less = 1;
inline constexpr std::int64_t equal = 2;
inline constexpr std::int64_t greater = 4;
inline constexpr std::int64_t unequal = less | greater;
}  // namespace relation

/// Of `<`, `<>` and so on.
std::optional<std::int64_t> relation_spelled_by(std::string_view text);

/// What each text asks for, if it is a criterion.
class criteria_table {
 public:
  /// For the criteria that can come out of `source` in those rows. Throws std::runtime_error for a pattern that is
  /// malformed or takes too long.
  criteria_table(const book& within, text_tables& texts, const expression& source, row_span rows);

 private:
  friend class criterion;

  struct entry {
    std::int64_t wanted = relation::equal;
    cell operand = 0;           ///< A number, an error or `empty` that the text spells, or else a text.
    std::int64_t rank = -1;     ///< The operand's as a text, if texts can equal it.
    std::int64_t pattern = -1;  ///< Where its row of `fits_` starts, if it is a pattern.
  };

  entry read(const book& within, std::string_view text);

  text_tables& texts_;
  std::optional<std::int64_t> joined_;
  std::vector<cell> known_;  ///< Rising.
  std::vector<entry> entries_;
  std::vector<std::uint8_t> fits_;  ///< For each pattern, whether each text fits it.
};

/// A criterion inside a kernel.
class criterion {
 public:
  /// `given` is the criterion's value, or what follows its `&`.
  criterion(const criteria_table& table, const value& given);

  [[nodiscard]] boolean is_met_by(const value& content) const;

 private:
  const criteria_table& table_;
  i64 wanted_;
  value operand_;
  i64 rank_ = -1;
  i64 pattern_ = -1;
};

}  // namespace calc
