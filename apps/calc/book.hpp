#pragma once

#include <array>
#include <map>
#include <memory>
#include <set>
#include <span>

#include "calc/address.hpp"
#include "calc/formats.hpp"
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
  std::optional<format_id> inferred{};  ///< What `inferred_format` stands for in its cells, once that is known.
  bool is_array = false;                ///< Whether each of its cells is an array formula of its own.
};

/// The format of a column's numbers and formulas, from that row down to the next run.
struct format_run {
  std::int32_t first_row;
  format_id format;
};

struct column {
  /// Records that those rows may hold such cells.
  void note(kinds found, row_span rows);
  [[nodiscard]] kinds kinds_in(row_span rows) const;
  [[nodiscard]] std::span<const format_run> formats_in(row_span rows) const;

  std::span<cell> cells{};            ///< Rows beyond these are empty.
  std::vector<std::size_t> groups{};  ///< From the top.
  std::array<row_span, 4> seen{};     ///< For each kind, the rows outside which there is none.
  std::vector<format_run> formats{};
};

/// An array in braces, as a small sheet of its own.
struct written_array {
  std::vector<cell> cells;
  std::vector<column> columns;
};

struct sheet {
  [[nodiscard]] cell at(std::int64_t column, std::int64_t row) const;

  std::string name;
  std::int64_t height = 0;
  std::vector<column> columns{};               ///< Their cells follow each other in memory.
  std::map<std::string, std::string> names{};  ///< As the book's, which they hide.
  bool is_hidden = false;
};

/// How a book's formulas compare texts.
struct text_rules {
  enum class patterns : std::uint8_t { none, wildcards, regular_expressions };

  bool minds_case = true;
  patterns criteria = patterns::wildcards;
  bool matches_whole_cells = true;
};

/// Of a book whose days count from 1904-01-01.
inline constexpr double day_zero_of_1904 = 1462;

struct book {
  /// In any letter case.
  [[nodiscard]] std::optional<std::size_t> sheet_named(std::string_view name) const;
  /// By its name, or its number from 1. Throws a std::runtime_error that lists the sheets.
  [[nodiscard]] std::size_t find_sheet(const std::string& wanted) const;
  /// The first that is visible and has cells, if any is.
  [[nodiscard]] std::size_t main_sheet() const;
  /// `B7`, or `Sheet2!B7` if there are several sheets.
  [[nodiscard]] std::string describe(std::size_t sheet, std::int64_t column, std::int64_t row) const;
  /// Likewise, or a range such as `B7:B9`.
  [[nodiscard]] std::string describe(const group& part) const;
  /// Of a cell that holds a number.
  [[nodiscard]] format_id format_at(std::size_t sheet, std::int64_t column, std::int64_t row) const;
  /// What a text in a formula or a cell spells, with a date as this book counts it.
  [[nodiscard]] std::optional<tabular::value> value_spelled_by(std::string_view text) const;
  /// TRUE or FALSE, as this book holds them.
  [[nodiscard]] cell truth(bool holds) const;
  /// An error as it is reported: with none of Calc's own, if the book follows Excel.
  [[nodiscard]] std::string_view error_name(cell c) const { return name_of_error(follows_excel ? in_xlsx(c) : c); }
  [[nodiscard]] std::span<cell> cells_of(const group& part) const;
  /// As many of `count` columns from `first` on as the sheet has.
  [[nodiscard]] std::span<const column> columns_of(std::size_t sheet, std::int64_t first, std::int64_t count) const;
  /// Those of a column's groups that have any of the rows.
  [[nodiscard]] std::span<const std::size_t> groups_in(const column& of, row_span rows) const;

  std::vector<sheet> sheets;
  std::vector<group> groups;  ///< By sheet, column and row.
  text_pool texts;
  std::map<std::string, std::string> names;                  ///< In lower case, with what each stands for.
  std::vector<std::shared_ptr<const written_array>> arrays;  ///< Of the formulas that were parsed.
  text_rules rules;
  format_table formats;
  /// Whether formulas mean what they do in Excel, where that differs from Calc.
  bool follows_excel = false;
  bool is_opendocument = false;
  /// Whether each number is rounded to the digits that its cell shows.
  bool rounds_as_shown = false;
  /// The days from 1899-12-30 to the day that has the number 0.
  double day_zero = 0;
  tabular::notation notation{'.', tabular::date_order::month_first};
  std::set<std::int64_t> columns_with_long_ids;  ///< Of a table.
  std::shared_ptr<cell> memory;
};

/// What becomes of the results that a workbook holds for its formulas.
enum class saved_results : std::uint8_t { dropped, kept, replace_formulas };

/// Fills a book, sheet by sheet and each column from the top. It throws std::runtime_error beyond a limit.
class book_builder {
 public:
  explicit book_builder(saved_results saved = saved_results::dropped) : saved_(saved) {}

  /// For its texts, names and rules.
  [[nodiscard]] book& made() { return book_; }

  void begin_sheet(std::string name);
  /// Makes the sheet at least that large.
  void extend(std::int64_t columns, std::int64_t rows);
  void set(std::int64_t column, std::int64_t row, cell value, format_id format = general_format);
  /// It joins the group above, if it is a copy of that formula.
  void set_formula(std::int64_t column, std::int64_t row, std::string_view formula, cell saved, format_id format);
  /// From here on, the cells of that rectangle hold the results of an array formula or a data table.
  void add_array(std::int64_t column, std::int64_t width, row_span rows);
  [[nodiscard]] bool is_in_array(std::int64_t column, std::int64_t row) const {
    return column < std::ssize(arrays_) && row < arrays_[static_cast<std::size_t>(column)].end_row;
  }
  [[nodiscard]] bool keeps_saved_results() const { return saved_ == saved_results::kept; }
  [[nodiscard]] bool takes_saved_results() const { return saved_ == saved_results::replace_formulas; }
  void fill_down(std::int64_t column, row_span rows, std::string_view formula, format_id format = inferred_format);

  [[nodiscard]] book finish() &&;

 private:
  struct open_column {
    std::vector<cell> cells;
    std::vector<group> groups;
    std::vector<format_run> formats;

    void set_format(std::int64_t row, format_id format);
  };

  struct last_array {
    std::int64_t end_row = 0;
    bool is_one_cell = false;
  };

  /// With empty cells down to that row.
  open_column& open_at(std::int64_t column, std::int64_t row);

  book book_;
  saved_results saved_;
  std::vector<std::vector<open_column>> sheets_;
  std::vector<last_array> arrays_;  ///< By column.
  std::int64_t earlier_cells_ = 0;
  std::size_t groups_ = 0;
};

}  // namespace calc
