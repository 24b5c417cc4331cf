#pragma once

// Turns a formula into a kernel's code.

#include <map>

#include "calc/anchors.hpp"
#include "calc/search/range_index.hpp"

namespace calc {

/// A range of up to this many rows is walked in full.
inline constexpr std::int64_t short_range = 64;

/// A fold's state, with the first error that it met. The error's place orders it, and its low bits are its number.
struct summary {
  static constexpr std::int64_t no_error = INT64_MAX;

  explicit summary(const fold& of);
  /// The one at that position of an array of them.
  summary(const fold& of, yoke::view<const std::int64_t> array, const i64& at);
  void store(yoke::view<std::int64_t> array, const i64& at) const;
  /// Takes the cells at that place of the ranges.
  void add(std::span<const value> cells, const i64& down, const i64& across);
  void merge(const summary& other);
  [[nodiscard]] static std::size_t words(const fold& of) { return of.start.size() + 1; }

  const fold* rule;
  fold::state state;
  i64 error = no_error;
};

/// What spares a range with a fixed end, its *anchor*, from being walked in full for each row.
struct shortcut {
  static constexpr std::int64_t block = 16;

  /// Upwards and downwards from the anchor: the summaries of no rows, of one block, of two, and so on.
  std::array<std::vector<std::int64_t>, 2> summaries;
  /// Instead, for rows that are computed in order: the last row's summary, and then the rows that it covers.
  std::vector<std::int64_t> remembered;
};

/// What is made on the host for a formula, before it is traced. Keys are parts of the formula.
struct preparations {
  /// Null if that member has none.
  [[nodiscard]] const range_index* index_of(const expression& member) const;
  void forget(const expression& part);

  std::map<const expression*, criteria_table> criteria;
  /// By the first member of their operands.
  std::map<const expression*, std::shared_ptr<shortcut>> shortcuts;
  std::map<const expression*, index_use> indexes;
};

/// A fold over some operands, inside a kernel.
struct folding {
  const fold* rule;
  const operand_set* operands;
  std::vector<value> criteria{};
  std::vector<criterion> tests{};
};

/// Lives inside a kernel.
class tracer {
 public:
  /// `row` is the formula's own, which is one of `rows`.
  tracer(const book& within, text_tables& texts, preparations& prepared, row_span rows, const i64& row)
      : book_(within), texts_(texts), prepared_(prepared), rows_(rows), row_(row) {}

  value trace(const expression& node);

  folding folding_of(const function& callee, const operand_set& operands);
  /// Of all cells of the operands, whose ranges have one shape if `fits`.
  summary summarise(const folding& task, const boolean& fits = true);
  /// Of `count` rows, from that far below the anchor or the top, in steps of 1 or -1.
  summary fold_rows(const folding& task, bool from_anchor, const i64& first, const i64& step, const i64& count);
  /// Whether all ranges have one shape.
  boolean have_one_shape(const operand_set& operands);
  /// Calls `visit` with each cell of a list, row by row.
  void for_each_cell(const operand_set& list, const std::function<void(const value&)>& visit);

  /// The first of the operands' rows from which on all their cells are empty, if a walk may stop there.
  std::optional<i64> end_of_data(const fold* rule, const operand_set& operands, bool from_anchor);

  area area_of(const expression& range);
  area part_picked_by(call& index);
  /// Where one value is needed, a range or a part of it stands for its only cell, or for the one in the formula's row.
  [[nodiscard]] value one_cell_of(const reference& range, const area& part) const;
  /// The row and the column of its cell that an array is being worked out for, or else of its first.
  std::pair<i64, i64> position_in(const expression& range);
  /// Of a range or an array, counted from its top left corner.
  value cell_in(const expression& member, const i64& down, const i64& across);

  [[nodiscard]] const preparations& prepared() const { return prepared_; }
  [[nodiscard]] const book& source() const { return book_; }
  [[nodiscard]] text_tables& texts() const { return texts_; }

 private:
  /// Where ranges are being walked.
  struct place {
    i64 down;  ///< From the anchor if they have one, and otherwise from the top.
    bool from_anchor;
    i64 across;
    std::optional<std::int64_t> known_across;
  };
  /// The windows of the calls that are being traced, which are found once, before they are walked.
  struct known_areas {
    const known_areas* outer;
    std::map<const expression*, area> areas{};
  };
  using visitor = std::function<void(std::span<const value> cells, const place& at)>;

  [[nodiscard]] i64 row_of(row_rule rule) const;
  [[nodiscard]] i64 origin_of(const reference& range, bool from_anchor) const;
  [[nodiscard]] i64 height_of(const reference& range) const;
  [[nodiscard]] value load(const reference& range, std::int64_t across, const i64& row) const;
  [[nodiscard]] value load_across(const reference& range, const i64& across, const i64& row) const;
  value cell_of(const expression& range);
  value trace_call(const expression& node, const std::function<value(call&)>& body);

  /// Calls `visit` with the members' values at each place of those rows.
  void walk(const fold* rule, const operand_set& operands, bool from_anchor, const i64& first, const i64& step,
            const i64& count, const visitor& visit);
  summary fold_by_shortcut(const folding& task, shortcut& known, const i64& first, const i64& last);
  summary fold_by_index(const folding& task, const index_use& use);

  const book& book_;
  text_tables& texts_;
  preparations& prepared_;
  row_span rows_;
  i64 row_;
  const place* place_ = nullptr;
  const known_areas* areas_ = nullptr;
};

/// How many rows have data in each of the ranges' columns. Empty unless all ranges go far past that, and the fold, if
/// there is one, can do without walking there.
std::vector<std::int64_t> heights_to_stop_at(const book& within, const fold* rule, const operand_set& operands,
                                             row_span rows);

}  // namespace calc
