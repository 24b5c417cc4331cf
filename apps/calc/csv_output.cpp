#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <yoke/yoke.hpp>

#include "calc/csv.hpp"
#include "calc/iso_dates.hpp"
#include "tabular/field_output.hpp"
#include "tabular/numbers.hpp"

namespace calc {
namespace {

/// Such as +441632960001, which no spreadsheet runs.
bool is_signed_id(std::string_view text) {
  return text.size() > shortest_phone_number && (text[0] == '+' || text[0] == '-') &&
         text.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

class row_writer {
 public:
  row_writer(const book& from, std::size_t sheet, tabular::dialect form, bool is_plain, const tabular::grid* table)
      : book_(from),
        number_(sheet),
        sheet_(from.sheets[sheet]),
        form_(form),
        is_plain_(is_plain),
        is_of_table_(table != nullptr),
        changes_separator_(is_of_table_ && table->form.separator != form.separator) {}

  void append(std::string& to, std::int64_t row, std::span<const tabular::field> typed) const {
    for (std::int64_t column = 0; column < std::ssize(sheet_.columns); ++column) {
      if (column > 0) to += form_.separator;
      const cell content = sheet_.at(column, row);
      if (column < std::ssize(typed) && stays_as_typed(typed[static_cast<std::size_t>(column)], content)) {
        append_typed(to, typed[static_cast<std::size_t>(column)]);
      } else if (is_text(content)) {
        append_text(to, book_.texts[content]);
      } else if (is_number(content)) {
        append_in_dialect(to, number_in(content), book_.formats[book_.format_at(number_, column, row)]);
      } else if (is_truth(content)) {
        to += content == true_cell ? "TRUE" : "FALSE";
      } else if (is_error(content)) {
        to += book_.error_name(content);
      }
    }
    to += '\n';
  }

 private:
  [[nodiscard]] bool stays_as_typed(const tabular::field& given, cell content) const {
    return !is_text(content) || !tabular::needs_guard(given.core) || given.core.starts_with('\'') ||
           tabular::is_value(given.core);
  }

  void append_typed(std::string& to, const tabular::field& given) const {
    const bool is_cut = changes_separator_ && given.typed.find(form_.separator) != std::string_view::npos;
    if (is_cut) return tabular::append_quoted(to, given.text());
    to += given.typed;
  }

  void append_in_dialect(std::string& to, double number, const number_format& format) const {
    const std::size_t start = to.size();
    // A workbook's time with no date is a part of a day, whatever day the workbook counts from.
    const bool stays_number =
        (format.shows == number_format::kind::time || format.shows == number_format::kind::duration) && !is_plain_ &&
        !is_of_table_;
    if (stays_number || !append_as_shown(to, book_, number, format)) append_number(to, number);
    if (form_.decimal == '.') return;
    std::replace(to.begin() + static_cast<std::ptrdiff_t>(start), to.end(), '.', form_.decimal);
    if (form_.decimal == form_.separator) to.insert(start, 1, '"').push_back('"');
  }

  /// Any separator draws quotes, since a spreadsheet may cut at another than ours.
  void append_text(std::string& to, std::string_view text) const {
    const bool is_quoted = is_plain_ || text.find_first_of(",;|\t\"\r\n") != std::string_view::npos ||
                           text.find(form_.separator) != std::string_view::npos || text.starts_with(' ') ||
                           text.ends_with(' ') || tabular::is_number(text);
    std::string guarded;
    if (!is_plain_ && tabular::needs_guard(text) && !is_signed_id(text)) text = guarded.append(1, '\'').append(text);
    if (is_quoted) return tabular::append_quoted(to, text);
    to += text;
  }

  const book& book_;
  std::size_t number_;
  const sheet& sheet_;
  tabular::dialect form_;
  bool is_plain_;
  bool is_of_table_;
  bool changes_separator_;
};

void write_rows(const row_writer& writer, const sheet& source, const files::sink& put, const tabular::grid* table) {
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

}  // namespace

void append_number(std::string& to, double number) {
  std::array<char, 32> digits;
  to.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number));
}

bool append_as_shown(std::string& to, const book& within, double number, const number_format& format) {
  using kind = number_format::kind;
  if (format.shows == kind::number) return false;
  if (format.shows == kind::truth) {
    if (number != 0 && number != 1) return false;
    to += number == 1 ? "TRUE" : "FALSE";
    return true;
  }
  if (format.shows == kind::padded) {
    if (number < 0 || number >= 1e15 || number != std::floor(number)) return false;
    if (format.code[0] == '+') to += '+';
    fmt::format_to(std::back_inserter(to), "{:0{}}", std::llround(number), std::ranges::count(format.code, '0'));
    return true;
  }
  if (!format.has_date() && append_time(to, number)) return true;
  if (format.shows == kind::duration || (format.shows == kind::time && number < 0)) return false;
  if (within.follows_excel && within.day_zero == 0 && number >= 0 && number < first_common_day) {
    // Its days 0 and 60 are in no calendar.
    if (number < 1) return number > 0 && append_time(to, number);
    return number < first_common_day - 1 && append_date(to, number + 1, format.shows != kind::date);
  }
  return append_date(to, number + within.day_zero, format.shows != kind::date);
}

void write_csv(const book& from, std::size_t sheet, const files::sink& put, const tabular::grid* table,
               separated_by wanted) {
  tabular::dialect dialect = table == nullptr ? tabular::dialect() : table->form;
  if (dialect.separator == tabular::blanks) dialect.separator = '\t';
  if (wanted == separated_by::tabs) dialect.separator = '\t';
  if (wanted == separated_by::no_tabs && dialect.separator == '\t')
    dialect.separator = dialect.decimal == ',' ? ';' : ',';
  if (table != nullptr && table->has_byte_order_mark) put("\xEF\xBB\xBF");
  write_rows({from, sheet, dialect, false, table}, from.sheets[sheet], put, table);
}

void write_plain_csv(const book& from, std::size_t sheet, const files::sink& put) {
  write_rows({from, sheet, {}, true, nullptr}, from.sheets[sheet], put, nullptr);
}

}  // namespace calc
