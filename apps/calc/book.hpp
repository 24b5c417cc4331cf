#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>

#include "calc/address.hpp"
#include "calc/texts.hpp"

namespace calc {

/// In all sheets, each counted as the rectangle from A1 to its last row and column.
inline constexpr std::int64_t most_cells = std::int64_t{1} << 28;
inline constexpr std::size_t most_groups = std::size_t{1} << 20;

/// Neighbouring cells of a column, whose formulas are copies of each other.
struct group {
  std::size_t sheet = 0;
  std::int64_t column = 0;
  row_span rows{};
  std::string formula{};      ///< That of its first cell.
  std::string refusal{};      ///< Why it cannot be computed, if its text does not show that.
  std::vector<cell> saved{};  ///< The results that the file had, if they were asked for. Empty cells where it had none.
};

struct column {
  /// Records that those rows may hold such cells.
  void note(kinds found, row_span rows);
  [[nodiscard]] kinds kinds_in(row_span rows) const;

  std::span<cell> cells{};            ///< Rows beyond these are empty.
  std::vector<std::size_t> groups{};  ///< From the top.
  std::array<row_span, 3> seen{};     ///< For each kind, the rows outside which there is none.
};

struct sheet {
  [[nodiscard]] cell at(std::int64_t column, std::int64_t row) const;

  std::string name;
  std::int64_t height = 0;
  std::vector<column> columns{};               ///< Their cells follow each other in memory.
  std::map<std::string, std::string> names{};  ///< As the book's, which they hide.
};

/// How a book's formulas compare texts.
struct text_rules {
  enum class patterns : std::uint8_t { none, wildcards, regular_expressions };

  bool minds_case = true;
  patterns criteria = patterns::wildcards;
  bool matches_whole_cells = true;
};

struct book {
  /// In any letter case.
  [[nodiscard]] std::optional<std::size_t> sheet_named(std::string_view name) const;
  /// `B7`, or `Sheet2!B7` if there are several sheets.
  [[nodiscard]] std::string describe(std::size_t sheet, std::int64_t column, std::int64_t row) const;
  [[nodiscard]] std::span<cell> cells_of(const group& part) const;
  /// As many of `count` columns from `first` on as the sheet has.
  [[nodiscard]] std::span<const column> columns_of(std::size_t sheet, std::int64_t first, std::int64_t count) const;
  /// Those of a column's groups that have any of the rows.
  [[nodiscard]] std::span<const std::size_t> groups_in(const column& of, row_span rows) const;

  std::vector<sheet> sheets;
  std::vector<group> groups;  ///< By sheet, column and row.
  text_pool texts;
  std::map<std::string, std::string> names;  ///< In lower case, with what each stands for.
  text_rules rules;
  bool counts_days_from_1904 = false;
  std::shared_ptr<cell> memory;
};

/// Fills a book, sheet by sheet and each column from the top. It throws std::runtime_error beyond a limit.
class book_builder {
 public:
  explicit book_builder(bool keeps_saved_results = false) : keeps_saved_(keeps_saved_results) {}

  /// For its texts, names and rules.
  [[nodiscard]] book& made() { return book_; }

  void begin_sheet(std::string name);
  /// Makes the sheet at least that large.
  void extend(std::int64_t columns, std::int64_t rows);
  void set(std::int64_t column, std::int64_t row, cell value);
  /// It joins the group above, if it is a copy of that formula.
  void set_formula(std::int64_t column, std::int64_t row, std::string_view formula, cell saved,
                   std::string_view refusal = {});
  void fill_down(std::int64_t column, row_span rows, std::string_view formula);

  [[nodiscard]] book finish() &&;

 private:
  struct open_column {
    std::vector<cell> cells;
    std::vector<group> groups;
  };

  /// With empty cells down to that row.
  open_column& open_at(std::int64_t column, std::int64_t row);

  book book_;
  bool keeps_saved_;
  std::vector<std::vector<open_column>> sheets_;
  std::int64_t earlier_cells_ = 0;
  std::size_t groups_ = 0;
};

}  // namespace calc
