#pragma once

// Cuts text into records and fields. Both keep their bytes as they were typed, so that parts can be written out again.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tabular {

/// As a separator, it stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

struct dialect {
  char separator = ',';
  char decimal = '.';
  /// `%` starts a comment, and a backslash escapes inside quotes.
  bool is_arff = false;
  /// Commas and braces count as blanks.
  bool skips_punctuation = false;
};

struct field {
  std::string_view typed;  ///< All between its separators.
  std::string_view core;   ///< Without the blanks and quotes around it. ARFF keeps the blanks inside quotes.
  char escape = 0;         ///< If `core` has escapes: what begins each.

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_quoted() const {
    return std::string_view(typed.begin(), core.begin()).find_first_of("\"'") != std::string_view::npos;
  }
};

struct record {
  std::string_view typed;  ///< With its line end, if it has one.
  std::int64_t line = 0;
};

/// True of one record in every few megabytes of the text.
inline bool ends_an_interval(std::string_view text, const record& part) {
  constexpr std::size_t interval = 8 << 20;
  return static_cast<std::size_t>(part.typed.data() - text.data()) % interval + part.typed.size() >= interval;
}

/// A line ends with LF, CRLF or CR, except inside quotes.
class record_reader {
 public:
  record_reader(std::string_view text, const dialect& form, std::int64_t first_line = 1)
      : rest_(text), form_(form), line_(first_line) {}

  /// Moves to the next record, which may be blank. False at the end.
  bool next();

  [[nodiscard]] const record& current() const { return current_; }
  [[nodiscard]] const std::vector<field>& fields() const { return fields_; }
  /// The fields up to the last that is not empty.
  [[nodiscard]] std::size_t filled_width() const;
  /// The number, from 1, of a field of this record whose quote is never closed, or else 0.
  [[nodiscard]] std::size_t unclosed_field() const { return unclosed_; }

 private:
  [[nodiscard]] bool is_padding(char c) const;
  [[nodiscard]] bool ends_field(std::size_t at) const;
  [[nodiscard]] std::size_t after_padding(std::size_t at) const;
  /// Each adds the field that starts at `start`, and returns where it ends. The first returns npos if it is not quoted.
  std::size_t take_quoted(std::size_t start);
  std::size_t take_plain(std::size_t start);

  std::string_view rest_;
  dialect form_;
  std::int64_t line_;
  record current_;
  std::vector<field> fields_;
  std::size_t unclosed_ = 0;
};

/// The text in quotes for a message: shortened, and with control characters escaped.
std::string shown(std::string_view text);

}  // namespace tabular
