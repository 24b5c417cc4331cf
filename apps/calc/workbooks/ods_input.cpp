// OpenDocument 1.3 spreadsheets, with their formulas in OpenFormula.

#include <cmath>

#include "calc/iso_dates.hpp"
#include "calc/workbook.hpp"
#include "calc/workbooks/ods_styles.hpp"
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

class content_reader {
 public:
  explicit content_reader(book_builder& into) : into_(into), styles_(into.made().formats) {
    into.made().is_opendocument = true;
    into.made().rules.criteria = text_rules::patterns::regular_expressions;
  }

  bool open(const element& next) {
    if (is_in_cell_) return open_in_cell(next);
    if (is_in_styles_) return styles_.open(next);
    if (next.name == "table-cell" || next.name == "covered-table-cell") {
      open_cell(next);
    } else if (next.name == "table-row") {
      row_repeats_ = next.count("number-rows-repeated", 1);
      row_style_ = next["default-cell-style-name"];
      column_ = 0;
    } else if (next.name == "table-column") {
      const std::int64_t end =
          std::min(std::ssize(column_formats_) + next.count("number-columns-repeated", 1), most_columns);
      column_formats_.resize(static_cast<std::size_t>(end), styles_.format_of(next["default-cell-style-name"]));
    } else if (next.name == "styles" || next.name == "automatic-styles") {
      is_in_styles_ = true;
    } else if (next.name == "table") {
      into_.begin_sheet(std::string(next["name"]));
      into_.made().sheets.back().is_hidden = styles_.hides_sheet(next["style-name"]);
      column_formats_.clear();
      is_in_sheet_ = true;
      row_ = 0;
    } else if (next.name == "named-range" || next.name == "named-expression") {
      (is_in_sheet_ ? into_.made().sheets.back().names : into_.made().names)[tabular::in_lower_case(next["name"])] =
          next.name == "named-range" ? plain_reference(next["cell-range-address"]) : plain_formula(next["expression"]);
    } else if (next.name == "calculation-settings") {
      read_rules(next);
    } else if (next.name == "null-date") {
      into_.made().day_zero = std::floor(days_in_iso(next["date-value"]).value_or(0));
    } else {
      return next.name == "document-content" || next.name == "body" || next.name == "spreadsheet" ||
             next.name == "named-expressions" || next.name == "table-row-group" || next.name == "table-header-rows" ||
             next.name == "table-rows" || next.name == "document-styles" || next.name == "table-columns" ||
             next.name == "table-column-group" || next.name == "table-header-columns";
    }
    return true;
  }

  void text(std::string_view more) {
    if (is_in_paragraph_) append_text(text_, more);
    if (is_in_styles_) styles_.text(more);
  }

  void close(std::string_view name) {
    if (name == "styles" || name == "automatic-styles") is_in_styles_ = false;
    if (is_in_styles_) return styles_.close(name);
    if (name == "p") is_in_paragraph_ = false;
    if (name == "table-cell" || name == "covered-table-cell") close_cell();
    if (name == "table-row") row_ += row_repeats_;
    if (name == "table") is_in_sheet_ = false;
  }

 private:
  void read_rules(const element& settings) {
    into_.made().rounds_as_shown = settings["precision-as-shown"] == "true";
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
    if (const std::int64_t height = next.count("number-matrix-rows-spanned", 0); height > 0)
      into_.add_array(column_, next.count("number-matrix-columns-spanned", 1), {row_, row_ + height});
    const std::string_view style = next.find("style-name").value_or(row_style_);
    format_ = style.empty() ? std::nullopt : std::optional(styles_.format_of(style));
    is_error_ = next.find("value-type", "calcext") == "error";
    const std::string_view type = next.find("value-type", "xmlns:office").value_or("");
    const std::optional<std::string_view> given_text = next.find("string-value");
    number_ =
        type.empty() || type == "string" || type == "void" ? std::nullopt : std::optional(number_in_cell(next, type));
    type_ = type;
    wants_paragraphs_ = is_error_ || (!number_ && !given_text);
    text_ = is_error_ ? "" : given_text.value_or("");
    paragraphs_ = 0;
  }

  [[nodiscard]] double number_in_cell(const element& next, std::string_view type) const {
    const bool is_plain = type != "date" && type != "time" && type != "boolean";
    const std::string_view text = is_plain ? next["value"] : next[std::string(type) + "-value"];
    const std::optional<double> number = is_plain            ? tabular::parse_number(text, '.')
                                         : type == "boolean" ? truth_in_xml(text)
                                                             : days_in_iso(text, into_.made().day_zero);
    if (!number || !std::isfinite(*number)) refuse_value(column_, row_, text, is_plain ? "number" : type);
    return *number;
  }

  /// That of the cell's style, unless its value is of a type which that does not show.
  format_id format_in(std::int64_t column) {
    using kind = number_format::kind;
    format_table& formats = into_.made().formats;
    const format_id styled = format_.value_or(
        column < std::ssize(column_formats_) ? column_formats_[static_cast<std::size_t>(column)] : general_format);
    const double number = number_.value_or(0);
    if (type_ == "boolean") return formats.add(boolean_code);
    if (type_ == "date" && !formats[styled].has_date())
      return formats.add(number == std::floor(number) ? date_code : date_time_code);
    if (type_ == "time" && formats[styled].shows == kind::number) return formats.add("[h]:mm:ss");
    if (styled != general_format) return styled;
    if (!into_.made().rounds_as_shown) return type_.empty() ? inferred_format : general_format;
    const std::optional<std::int64_t> places = styles_.general_places();
    return places ? formats.add("0." + std::string(static_cast<std::size_t>(*places), '#')) : general_format;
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
    } else if (!number_ && (type_ == "string" || paragraphs_ > 0)) {
      content = into_.made().texts.add(text_);
    }
    const std::int64_t first = std::exchange(column_, column_ + column_repeats_);
    if (content == empty && formula_.empty()) return;
    into_.extend(column_, row_ + row_repeats_);
    for (std::int64_t column = first; column < column_; ++column) {
      const format_id format = format_in(column);
      for (std::int64_t row = row_; row < row_ + row_repeats_; ++row) {
        if (formula_.empty() && !into_.is_in_array(column, row)) {
          into_.set(column, row, content, format);
        } else {
          into_.set_formula(column, row, formula_.empty() ? "=" : formula_, content, format);
        }
      }
    }
  }

  book_builder& into_;
  ods_styles styles_;
  bool is_in_styles_ = false;
  std::vector<format_id> column_formats_;
  std::string row_style_;
  bool is_in_sheet_ = false;
  std::int64_t row_ = 0;
  std::int64_t row_repeats_ = 1;
  std::int64_t column_ = 0;
  std::int64_t column_repeats_ = 1;

  bool is_in_cell_ = false;
  bool is_in_paragraph_ = false;
  bool wants_paragraphs_ = false;
  int paragraphs_ = 0;
  bool is_error_ = false;
  std::string type_;
  std::optional<format_id> format_;  ///< None if it is that of its column.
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
  const xml_events events{std::bind_front(&content_reader::open, &reader),
                          std::bind_front(&content_reader::close, &reader),
                          std::bind_front(&content_reader::text, &reader)};
  if (parts.has("styles.xml")) parts.parse("styles.xml", events);
  parts.parse("content.xml", events);
}

}  // namespace calc
