#include <fmt/compile.h>

#include <algorithm>
#include <yoke/yoke.hpp>

#include "calc/csv.hpp"
#include "tabular/numbers.hpp"

namespace calc {
namespace {

/// A sign alone is no formula.
bool looks_like_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.size() > 1 && std::string_view("=+-@").find(text[0]) != std::string_view::npos;
}

class row_writer {
 public:
  row_writer(const book& from, const sheet& source, tabular::dialect form) : book_(from), sheet_(source), form_(form) {}

  void append(std::string& to, std::int64_t row, std::span<const tabular::field> typed) const {
    for (std::int64_t column = 0; column < std::ssize(sheet_.columns); ++column) {
      if (column > 0) to += form_.separator;
      const cell content = sheet_.at(column, row);
      const tabular::field* original = column < std::ssize(typed) ? &typed[static_cast<std::size_t>(column)] : nullptr;
      if (is_text(content)) {
        const std::string_view text = book_.texts[content];
        original != nullptr && !looks_like_formula(text) ? void(to += original->typed) : append_text(to, text);
      } else if (original != nullptr) {
        to += original->typed;
      } else if (is_number(content)) {
        append_in_dialect(to, number_in(content));
      } else if (is_error(content)) {
        to += name_of_error(content);
      }
    }
    to += '\n';
  }

 private:
  void append_in_dialect(std::string& to, double number) const {
    const std::size_t start = to.size();
    append_number(to, number);
    if (form_.decimal == '.') return;
    std::replace(to.begin() + static_cast<std::ptrdiff_t>(start), to.end(), '.', form_.decimal);
    if (form_.decimal == form_.separator) to.insert(start, 1, '"').push_back('"');
  }

  /// Any separator draws quotes, since a spreadsheet may cut at another than ours.
  void append_text(std::string& to, std::string_view text) const {
    const bool is_quoted = text.find_first_of(",;|\t\"\r\n") != std::string_view::npos || text.starts_with(' ') ||
                           text.ends_with(' ') || tabular::is_number(text);
    if (is_quoted) to += '"';
    if (looks_like_formula(text)) to += '\'';
    for (const char c : text) to.append(c == '"' ? 2 : 1, c);
    if (is_quoted) to += '"';
  }

  const book& book_;
  const sheet& sheet_;
  tabular::dialect form_;
};

}  // namespace

void append_number(std::string& to, double number) {
  std::array<char, 32> digits;
  to.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number));
}

void write_csv(const book& from, std::size_t sheet, const files::sink& put, const tabular::grid* table) {
  const calc::sheet& source = from.sheets[sheet];
  tabular::dialect dialect = table == nullptr ? tabular::dialect() : table->form;
  if (dialect.separator == tabular::blanks) dialect.separator = '\t';
  const row_writer writer(from, source, dialect);

  // Threads format a piece each, and then those are written in order.
  constexpr std::int64_t cells_in_piece = 1 << 16;
  const std::int64_t rows_in_piece = cells_in_piece / std::max<std::int64_t>(std::ssize(source.columns), 1);
  std::vector<std::string> pieces(std::size_t{4} * yoke::host_threads());
  for (std::int64_t top = 0; top < source.height; top += rows_in_piece * std::ssize(pieces)) {
    const auto format = [&](std::int64_t k) {
      std::string piece = std::move(pieces[static_cast<std::size_t>(k)]);
      piece.clear();
      const row_span rows{top + k * rows_in_piece, std::min(top + (k + 1) * rows_in_piece, source.height)};
      if (table == nullptr) {
        for (std::int64_t row = rows.first; row < rows.last; ++row) writer.append(piece, row, {});
      } else {
        table->for_each_row(rows.first, rows.last, [&](std::int64_t row, std::span<const tabular::field> fields) {
          writer.append(piece, row, fields.first(std::min(fields.size(), table->width)));
        });
      }
      pieces[static_cast<std::size_t>(k)] = std::move(piece);
    };
    yoke::parallel_for(pieces.size(), format, {.name = "format rows", .devices = "host"});
    for (const std::string& piece : pieces) put(piece);
  }
}

}  // namespace calc
