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
  std::set<std::string, std::less<>> words{};
  char separator = ',';
  std::optional<char> decimal{};
  date_order dates = date_order::unknown;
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
  record line;
  bool is_numeric = false;
  std::vector<std::string> values{};  ///< The only ones allowed, unless it is empty.
};

/// It refers to the text that it was made from.
struct sheet {
  std::string name;
  std::string_view text;
  dialect form{};
  std::size_t width = 0;
  bool keeps_empty_rows = false;
  notations spelling{};
  std::optional<record> header{};
  int header_shift = 0;              ///< How many fields to the right of its column a name stands.
  std::vector<std::string> names{};  ///< Of the columns, if the file has any.
  std::vector<declaration> declared{};
  /// Not the blank ones. Each has `width` fields, and perhaps empty ones after those.
  std::vector<record> rows{};
  std::vector<std::string> notices{};
  /// If it is set, it is called as a pass over the text goes on, and may take the text out of memory until it is next
  /// used.
  std::function<void()> spare_memory{};
  std::shared_ptr<const std::string> converted{};  ///< The text, if the file was not UTF-8.

  /// Calls `visit(row's number, fields)`.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    if (rows.empty()) return;
    record_reader reader(text.substr(offset_of(rows[0])), form);
    for (std::size_t row = 0; row < rows.size() && reader.next();) {
      if (reader.current().typed.data() == rows[row].typed.data()) visit(row++, reader.fields());
      pass_over(reader.current());
    }
  }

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

/// Reads delimited text or ARFF. Throws a std::runtime_error with the file, the line and the column.
sheet parse_sheet(std::string name, std::string_view bytes, const hints& given = {},
                  std::function<void()> spare_memory = {});

}  // namespace tabular
