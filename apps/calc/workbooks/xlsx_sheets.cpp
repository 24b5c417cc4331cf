#include <fmt/compile.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cmath>

#include "calc/csv.hpp"
#include "calc/iso_dates.hpp"
#include "calc/workbooks/xlsx_output.hpp"

namespace calc {
namespace {

/// Enough characters for a column's cells, or for the start of a long text. Excel shows a number that lacks room as
/// ###.
std::size_t width_for(const book& from, const column& subject) {
  constexpr std::size_t widest = 40;
  std::size_t width = 0;
  double largest = 1;
  for (const cell each : subject.cells) {
    if (is_text(each)) width = std::max(width, from.texts[each].size());
    if (is_number(each)) largest = std::max(largest, std::abs(number_in(each)));
  }
  const auto make_room = [&](format_id id) {
    if (id == general_format || id == inferred_format) return;
    const number_format& format = from.formats[id];
    const std::string_view code = std::string_view(format.code).substr(0, format.code.find(';'));
    // The names of months and days are longer than their codes.
    const double more =
        format.has_date() ? (code.find("mmmm") == std::string_view::npos ? 0 : 10) : 1.4 * std::log10(largest);
    width = std::max(width, code.size() + static_cast<std::size_t>(more));
  };
  for (const format_run& run : subject.formats) make_room(run.format);
  for (const std::size_t number : subject.groups) make_room(from.groups[number].inferred.value_or(general_format));
  return std::min(width, widest) + 1;
}

}  // namespace

std::string for_xlsx(std::string_view text) {
  const icu::UnicodeString given = icu::UnicodeString::fromUTF8(std::string(text));
  icu::UnicodeString escaped;
  for (std::int32_t at = 0; at < given.length(); ++at) {
    const char16_t c = given[at];
    const bool is_plain = c >= ' ' ? c < 0xFFFE && (c != '_' || given[at + 1] != 'x') : c == '\n' || c == '\t';
    if (is_plain) {
      escaped.append(c);
    } else {
      escaped.append(icu::UnicodeString::fromUTF8(fmt::format("_x{:04X}_", int{c})));
    }
  }
  std::string result;
  return escaped.toUTF8String(result);
}

void append_xml(std::string& to, const pugi::xml_node& node) {
  struct appender : pugi::xml_writer {
    explicit appender(std::string& target) : text(target) {}
    void write(const void* bytes, std::size_t size) override { text.append(static_cast<const char*>(bytes), size); }
    std::string& text;
  } writer(to);
  node.print(writer, "", pugi::format_raw);
}

sheet_stream::sheet_stream(const book& from, std::size_t sheet)
    : book_(from),
      number_(sheet),
      sheet_(from.sheets[sheet]),
      ready_(fmt::format(R"({}<worksheet xmlns="{}/spreadsheetml/2006/main">)", xml_declaration, xlsx_schemas)) {
  text_.append_attribute("xml:space") = "preserve";
  for (std::int64_t column = 0; column < std::ssize(sheet_.columns); ++column)
    column_names_.push_back(column_name(column));
  for (const column& each : sheet_.columns) formats_ahead_.emplace_back(each.formats);
  append_widths();
  ready_ += "<sheetData>";
}

std::size_t sheet_stream::read(char* to, std::size_t room) {
  for (ready_.erase(0, taken_); ready_.size() < room && row_ < sheet_.height; ++row_) append_row();
  if (row_ == sheet_.height) {
    ready_ += "</sheetData></worksheet>";
    ++row_;
  }
  return taken_ = ready_.copy(to, room);
}

void sheet_stream::append_widths() {
  constexpr std::size_t usual_width = 9;
  std::string list;
  for (std::size_t k = 0; k < sheet_.columns.size(); ++k) {
    if (const std::size_t width = width_for(book_, sheet_.columns[k]); width > usual_width)
      list += fmt::format(R"(<col min="{0}" max="{0}" width="{1}" customWidth="1"/>)", k + 1, width);
  }
  if (!list.empty()) ready_.append("<cols>").append(list).append("</cols>");
}

format_id sheet_stream::format_in(std::size_t column) {
  std::span<const format_run>& runs = formats_ahead_[column];
  while (runs.size() > 1 && runs[1].first_row <= row_) runs = runs.subspan(1);
  if (!runs.empty() && runs[0].format != inferred_format) return runs[0].format;
  return book_.format_at(number_, static_cast<std::int64_t>(column), row_);
}

void sheet_stream::append_row() {
  const std::string number = std::to_string(row_ + 1);
  ready_.append("<row r=\"").append(number).append("\">");
  for (std::int64_t column = 0; column < std::ssize(sheet_.columns); ++column) {
    const cell content = sheet_.at(column, row_);
    if (content == empty) continue;
    ready_.append("<c r=\"").append(column_names_[static_cast<std::size_t>(column)]).append(number);
    if (is_text(content)) {
      append_text(book_.texts[content]);
    } else if (is_error(content)) {
      ready_.append(R"(" t="e"><v>)").append(name_of_error(in_xlsx(content))).append("</v></c>");
    } else if (is_truth(content)) {
      ready_.append(R"(" t="b"><v>)").append(content == true_cell ? "1" : "0").append("</v></c>");
    } else {
      append_value(number_in(content), format_in(static_cast<std::size_t>(column)));
    }
  }
  ready_ += "</row>";
}

void sheet_stream::append_text(std::string_view text) {
  const bool is_plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '_'; });
  text_.text() = (is_plain ? std::string(text) : for_xlsx(text)).c_str();
  append_xml(ready_ += R"(" t="inlineStr"><is>)", text_);
  ready_ += "</is></c>";
}

void sheet_stream::append_value(double number, format_id id) {
  const number_format& format = book_.formats[id];
  // The file counts days from 1904, or else from 1900; and Excel has none before those.
  const bool counts_from_1904 = book_.day_zero == day_zero_of_1904;
  const double shift = counts_from_1904 || !format.has_date() ? 0 : book_.day_zero;
  const bool is_too_early =
      format.has_date() && !book_.follows_excel && number + shift < (counts_from_1904 ? 0 : first_common_day);
  if (std::string text; (format.is_for_ids || is_too_early) && append_as_shown(text, book_, number, format))
    return append_text(text);
  if (format.shows == number_format::kind::truth && (number == 0 || number == 1)) {
    ready_ += R"(" t="b)";
  } else if (id != general_format) {
    fmt::format_to(std::back_inserter(ready_), FMT_COMPILE("\" s=\"{}"), id);
  }
  append_number(ready_ += "\"><v>", number + shift);
  ready_ += "</v></c>";
}

}  // namespace calc
