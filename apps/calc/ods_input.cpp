// OpenDocument 1.3 spreadsheets, with their formulas in OpenFormula.

#include <charconv>
#include <cmath>

#include "calc/archive.hpp"
#include "calc/workbook.hpp"
#include "tabular/numbers.hpp"

namespace calc {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// The length of the text up to the first of those characters that is not in quotes.
std::size_t length_before(std::string_view text, std::string_view stops) {
  std::size_t at = 0;
  while (at < text.size() && stops.find(text[at]) == nowhere)
    at += text[at] == '\'' || text[at] == '"' ? std::min(quoted_length(text.substr(at)), text.size() - at) : 1;
  return at;
}

/// `$Sheet2.A1:.B2` becomes `Sheet2!A1:B2`.
std::string plain_reference(std::string_view text) {
  if (text.find("#REF!") != nowhere) return "#REF!";
  if (length_before(text, "#") < text.size()) return '[' + std::string(text) + ']';
  std::string plain;
  std::string_view first_sheet;
  for (bool is_first = true; !text.empty(); is_first = false) {
    const std::string_view end = text.substr(0, length_before(text, ":"));
    text.remove_prefix(std::min(end.size() + 1, text.size()));
    const std::size_t dot = length_before(end, ".");
    std::string_view sheet = end.substr(0, dot);
    if (sheet.starts_with('$')) sheet.remove_prefix(1);
    if (!is_first) plain += ':';
    if (!sheet.empty() && sheet != std::exchange(first_sheet, sheet)) plain.append(sheet) += '!';
    plain += end.substr(std::min(dot + 1, end.size()));
  }
  return plain;
}

/// As a user would type it.
std::string plain_formula(std::string_view text) {
  if (const std::size_t sign = text.find(":="); sign != nowhere && word_length(text) == sign)
    text.remove_prefix(sign + 1);
  std::string plain;
  while (!text.empty()) {
    const std::size_t length = length_before(text, "[;");
    plain += text.substr(0, length);
    text.remove_prefix(length);
    const std::size_t taken = text.starts_with('[') ? length_before(text, "]") : 0;
    if (!text.empty()) plain += taken == 0 ? "," : plain_reference(text.substr(1, taken - 1));
    text.remove_prefix(std::min(taken + 1, text.size()));
  }
  return plain;
}

/// The days in a duration such as PT12H30M15.5S.
std::optional<double> days_in_duration(std::string_view text) {
  const double sign = text.starts_with('-') ? -1 : 1;
  double days = 0;
  while (!(text = text.substr(std::min(text.find_first_not_of("-PT"), text.size()))).empty()) {
    double amount = 0;
    const auto [end, fault] = std::from_chars(text.begin(), text.end(), amount, std::chars_format::fixed);
    const std::size_t unit = end == text.end() ? nowhere : std::string_view("DHMS").find(*end);
    if (fault != std::errc() || unit == nowhere) return std::nullopt;
    days += amount / std::array{1.0, 24.0, 1440.0, 86400.0}[unit];
    text = {end + 1, text.end()};
  }
  return sign * days;
}

class content_reader {
 public:
  explicit content_reader(book_builder& into) : into_(into) {
    into.made().rules.criteria = text_rules::patterns::regular_expressions;
  }

  bool open(const element& next) {
    if (is_in_cell_) return open_in_cell(next);
    if (next.name == "table-cell" || next.name == "covered-table-cell") {
      open_cell(next);
    } else if (next.name == "table-row") {
      row_repeats_ = next.count("number-rows-repeated", 1);
      column_ = 0;
    } else if (next.name == "table") {
      into_.begin_sheet(std::string(next["name"]));
      is_in_sheet_ = true;
      row_ = 0;
    } else if (next.name == "named-range" || next.name == "named-expression") {
      (is_in_sheet_ ? into_.made().sheets.back().names : into_.made().names)[tabular::in_lower_case(next["name"])] =
          next.name == "named-range" ? plain_reference(next["cell-range-address"]) : plain_formula(next["expression"]);
    } else if (next.name == "calculation-settings") {
      read_rules(next);
    } else if (next.name == "null-date") {
      day_zero_ = days_spelled_by(next["date-value"]).value_or(0);
      into_.made().counts_days_from_1904 = next["date-value"].starts_with("1904");
    } else {
      return next.name == "document-content" || next.name == "body" || next.name == "spreadsheet" ||
             next.name == "named-expressions" || next.name == "table-row-group" || next.name == "table-header-rows" ||
             next.name == "table-rows";
    }
    return true;
  }

  void text(std::string_view more) {
    if (is_in_paragraph_) append_text(text_, more);
  }

  void close(std::string_view name) {
    if (name == "p") is_in_paragraph_ = false;
    if (name == "table-cell" || name == "covered-table-cell") close_cell();
    if (name == "table-row") row_ += row_repeats_;
    if (name == "table") is_in_sheet_ = false;
  }

 private:
  void read_rules(const element& settings) {
    text_rules& rules = into_.made().rules;
    rules.minds_case = settings["case-sensitive"] != "false";
    rules.matches_whole_cells = settings["search-criteria-must-apply-to-whole-cell"] != "false";
    if (settings["use-regular-expressions"] == "false") rules.criteria = text_rules::patterns::none;
    if (settings["use-wildcards"] == "true") rules.criteria = text_rules::patterns::wildcards;
  }

  void open_cell(const element& next) {
    if (!is_in_sheet_) throw std::runtime_error("a cell stands outside any sheet");
    is_in_cell_ = true;
    column_repeats_ = next.count("number-columns-repeated", 1);
    formula_ = plain_formula(next["formula"]);
    is_matrix_ = next.find("number-matrix-rows-spanned").has_value();
    is_error_ = next.find("value-type", "calcext") == "error";
    const std::string_view type = next.find("value-type", "xmlns:office").value_or("");
    const std::optional<std::string_view> given_text = next.find("string-value");
    number_ =
        type.empty() || type == "string" || type == "void" ? std::nullopt : std::optional(number_in_cell(next, type));
    is_text_ = type == "string";
    wants_paragraphs_ = is_error_ || (!number_ && !given_text);
    text_ = is_error_ ? "" : given_text.value_or("");
    paragraphs_ = 0;
  }

  [[nodiscard]] double number_in_cell(const element& next, std::string_view type) const {
    const bool is_plain = type != "date" && type != "time" && type != "boolean";
    const std::string_view text = is_plain ? next["value"] : next[std::string(type) + "-value"];
    const std::optional<double> number = is_plain         ? tabular::parse_number(text, '.')
                                         : type == "time" ? days_in_duration(text)
                                                          : number_spelled_by(text);
    if (!number || !std::isfinite(*number)) refuse_value(column_, row_, text, is_plain ? "number" : type);
    return *number - (type == "date" ? day_zero_ : 0);
  }

  bool open_in_cell(const element& next) {
    if (next.name == "p" && wants_paragraphs_) {
      if (paragraphs_++ > 0) append_text(text_, "\n");
      is_in_paragraph_ = true;
    } else if (next.name == "s" && is_in_paragraph_) {
      const auto spaces = static_cast<std::size_t>(next.count("c", 1));
      text_pool::require_fit(text_.size() + spaces);
      text_.append(spaces, ' ');
    } else if (next.name == "tab" || next.name == "line-break") {
      text(next.name == "tab" ? "\t" : "\n");
    }
    return is_in_paragraph_ && next.name != "annotation" && next.name != "frame" && next.name.find("table") == nowhere;
  }

  void close_cell() {
    is_in_cell_ = false;
    cell content = number_ ? number_cell(*number_) : empty;
    if (is_error_) {
      content = error_named(text_).value_or(error::wrong_type);
    } else if (!number_ && (is_text_ || paragraphs_ > 0)) {
      content = into_.made().texts.add(text_);
    }
    const std::int64_t first = std::exchange(column_, column_ + column_repeats_);
    if (content == empty && formula_.empty()) return;
    into_.extend(column_, row_ + row_repeats_);
    for (std::int64_t column = first; column < column_; ++column) {
      for (std::int64_t row = row_; row < row_ + row_repeats_; ++row) {
        formula_.empty()
            ? into_.set(column, row, content)
            : into_.set_formula(column, row, formula_, content, is_matrix_ ? "array formulas are not supported" : "");
      }
    }
  }

  book_builder& into_;
  double day_zero_ = 0;
  bool is_in_sheet_ = false;
  std::int64_t row_ = 0;
  std::int64_t row_repeats_ = 1;
  std::int64_t column_ = 0;
  std::int64_t column_repeats_ = 1;

  bool is_in_cell_ = false;
  bool is_in_paragraph_ = false;
  bool wants_paragraphs_ = false;
  int paragraphs_ = 0;
  bool is_matrix_ = false;
  bool is_error_ = false;
  bool is_text_ = false;
  std::optional<double> number_;
  std::string text_;
  std::string formula_;
};

}  // namespace

void read_ods(const archive& parts, book_builder& into) {
  if (parts.has("META-INF/manifest.xml")) {
    parts.parse("META-INF/manifest.xml", {[](const element& next) {
                  if (next.name == "encryption-data")
                    throw std::runtime_error("it says that the file has a password.\nSave it without one");
                  return true;
                }});
  }
  content_reader reader(into);
  parts.parse("content.xml",
              {std::bind_front(&content_reader::open, &reader), std::bind_front(&content_reader::close, &reader),
               std::bind_front(&content_reader::text, &reader)});
}

}  // namespace calc
