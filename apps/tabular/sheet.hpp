#pragma once

// A text file's shape: its dialect, its header, and where its rows are.

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>

#include "files/decoding.hpp"
#include "tabular/records.hpp"
#include "tabular/values.hpp"

namespace tabular {

inline constexpr std::size_t most_columns = 1'000'000;

/// What the training table was like, for where another is in doubt.
struct precedent {
  std::size_t width = 0;
  std::vector<std::string> names{};
  std::set<std::string, std::less<>> words{};  ///< Folded.
  char separator = ',';
  std::optional<char> decimal{};
  date_order dates = date_order::unknown;
};

/// How to learn from a table's words and gaps.
struct word_rules {
  /// Those that stand for a missing value, if not the usual ones. An empty field always does.
  std::optional<std::vector<std::string>> missing{};
  bool drops_rows_with_gaps = false;
  bool minds_case = false;

  [[nodiscard]] bool is_missing(std::string_view text) const;
};

/// What the user has said about a file. The rest is found out.
struct hints {
  std::optional<char> separator{};
  std::optional<char> decimal{};
  date_order dates = date_order::unknown;
  std::optional<bool> has_header{};
  std::string encoding = "UTF-8";  ///< Of a file with no byte order mark.
  /// Whether a line of only empty fields is a row, and not a blank line.
  bool keeps_empty_rows = false;
  word_rules rules{};
  precedent training{};
};

/// How a file spells its values.
struct notations {
  [[nodiscard]] notation of(std::size_t column) const;
  /// Throws a std::runtime_error that names the flag to give, if the column's values could be read in two ways.
  void require_certain(std::size_t column) const;

  std::optional<char> decimal{};  ///< None if no number has a mark.
  date_order usual_dates = date_order::unknown;
  std::map<std::size_t, date_order> own_dates{};  ///< Of the columns that show their order themselves.
  std::map<std::size_t, std::string> doubts{};    ///< The refusal for each column that is not certain.
};

/// What ARFF says of a column.
struct declaration {
  enum kind : std::uint8_t { words, numbers, dates };

  record line;
  kind holds = words;
  std::vector<std::string> values{};  ///< The only ones allowed, unless it is empty.
};

/// The columns that KEEL names as a table's inputs, or as its outputs.
struct listed_columns {
  record line;
  std::vector<std::size_t> positions;
};

/// It refers to the text that it was made from.
struct sheet {
  std::string name;
  std::string_view text;
  dialect form{};
  std::size_t width = 0;
  bool keeps_empty_rows = false;
  word_rules rules{};
  notations spelling{};
  std::optional<record> header{};
  int header_shift = 0;              ///< How many fields to the right of its column a name stands.
  std::vector<std::string> names{};  ///< Of the columns, if the file has any.
  std::vector<declaration> declared{};
  std::optional<listed_columns> inputs{};
  std::optional<listed_columns> outputs{};
  /// Not the blank ones. Unless it is sparse, each has `width` fields, and perhaps empty ones after those.
  std::vector<record> rows{};
  std::vector<std::string> notices{};
  /// If it is set, it is called as a pass over the text goes on, and may take the text out of memory until it is next
  /// used.
  std::function<void()> spare_memory{};
  std::shared_ptr<const std::string> converted{};  ///< The text, if the file was not UTF-8.

  /// Calls `visit(row's number, fields)`.
  void for_each_row(const std::function<void(std::size_t, const std::vector<field>&)>& visit) const;
  /// Whether a cell of that column is a missing value. A word that ARFF declares is not.
  [[nodiscard]] bool is_gap(std::size_t column, const field& cell) const;

  [[nodiscard]] std::size_t offset_of(const record& part) const {
    return static_cast<std::size_t>(part.typed.data() - text.data());
  }
  /// `column 3 ("weight")`, for a position from 0.
  [[nodiscard]] std::string describe(std::size_t column) const;
  /// `file:line: text`.
  [[nodiscard]] std::runtime_error fault(std::int64_t line, std::string_view cause) const;
  void require_closed_quotes(const record_reader& reader) const;
  /// Adds the reader's record unless it is blank. Throws if it is ragged.
  void add_row(const record_reader& reader);
  void pass_over(const record& part) const;
};

/// Throws a std::runtime_error if the bytes are no text in the given encoding.
files::decoded require_text(const std::string& name, std::string_view bytes, const hints& given,
                            const std::function<void()>& spare_memory);

/// Reads delimited text, ARFF or KEEL. Throws a std::runtime_error with the file, the line and the column.
sheet parse_sheet(std::string name, std::string_view bytes, const hints& given = {},
                  std::function<void()> spare_memory = {});

}  // namespace tabular
