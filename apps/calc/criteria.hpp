#pragma once

// The criteria of COUNTIF and its like, and the values that lookups seek. Each is a test of keys.

#include "calc/search/keys.hpp"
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

/// How texts are read as criteria.
struct criteria_rules {
  text_rules::patterns patterns;
  bool matches_whole_cells;
  bool is_excel;
  /// Whether they are sought by a lookup, to which `>5` is just a text.
  bool are_sought;
  /// Whether a text with no relation is met by all that begin with it, as in Excel's databases.
  bool are_stems = false;
  /// Whether the lookup may settle for the next text in a dictionary.
  bool need_order = false;
};

/// What the texts ask for that can be a criterion, where that is more than a text which equals them.
class criteria_table {
 public:
  /// For the criteria that can come out of `source` in those rows. Throws std::runtime_error for a pattern that is
  /// malformed or takes too long.
  criteria_table(const book& within, text_tables& texts, const expression& source, row_span rows, criteria_rules rules);

  /// Inside a kernel: the key by which these criteria test a cell.
  [[nodiscard]] i64 key_of(const value& content) const;
  /// Tables that agree in this give each cell the same key.
  [[nodiscard]] int kind_of_keys() const { return 2 * static_cast<int>(keys_) + (reads_numbers_ ? 1 : 0); }
  /// Without patterns, each is met by one span of keys and one more key, or by all others.
  [[nodiscard]] bool has_patterns() const { return fits_.bytes() > 0; }
  /// Whether most of them are met by one value only.
  [[nodiscard]] bool are_equations() const;

 private:
  friend class criterion;

  static constexpr std::int64_t no_key = INT64_MIN;

  struct entry {
    std::int64_t wanted = relation::equal;
    cell operand = 0;            ///< A number, or else a key.
    std::int64_t further = 0;    ///< How many keys after the operand's count as equal to it.
    std::int64_t twin = no_key;  ///< The key of a text that spells the operand, and so equals it too.
    std::int64_t pattern = -1;   ///< Its run of `fits_`, which says which of those keys do.
  };

  /// `source` is the text's cell, or `empty` for one that was composed.
  std::optional<entry> read(std::string_view text, cell source);
  void add_twins_of_numbers(std::span<const cell> contents);
  entry read_pattern(std::int64_t wanted, std::string_view pattern);
  std::int64_t key_of_text(cell source, std::string_view text, text_keys least);
  void require(text_keys least);

  const book& book_;
  text_tables& texts_;
  criteria_rules rules_;
  std::optional<std::int64_t> joined_;
  bool is_composed_;
  text_keys keys_ = text_keys::emptiness;
  /// Whether a text that spells a number has that number's key. Excel's equations take it so, and its other criteria
  /// do not.
  bool reads_numbers_ = false;
  std::size_t plain_texts_ = 0;
  std::vector<cell> known_;  ///< Rising.
  std::vector<entry> entries_;
  counted_bits fits_;
  std::int64_t tries_ = 0;
};

/// A criterion inside a kernel.
class criterion {
 public:
  /// `given` is the criterion's value, or the operand that its texts are joined to. A text that `is_literal` is no
  /// pattern.
  criterion(const criteria_table& table, const value& given, const boolean& is_literal = false);
  /// It is met by just those of the table's keys.
  criterion(const criteria_table& table, key_span keys) : table_(&table), keys_(std::move(keys)) {}

  [[nodiscard]] boolean is_met_by(const value& content) const { return is_met_by_key(table_->key_of(content)); }
  [[nodiscard]] boolean is_met_by_key(const i64& key) const { return among({key, key}).any; }
  /// For cells whose keys lie in that span.
  [[nodiscard]] verdict among(const key_span& keys) const;
  /// How many of `all` cells meet it, if it is no pattern. `below` counts those whose keys are less than its argument.
  [[nodiscard]] i64 count_among(const i64& all, const std::function<i64(const i64&)>& below) const;

 private:
  const criteria_table* table_;
  key_span keys_;
  i64 twin_ = criteria_table::no_key;
  i64 pattern_ = -1;
  boolean is_negated_ = false;
};

}  // namespace calc
