// SpreadsheetML, as ECMA-376 defines it in Part 1, section 18.

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <unordered_map>

#include "calc/iso_dates.hpp"
#include "calc/workbook.hpp"
#include "calc/workbooks/xlsx_parts.hpp"
#include "tabular/numbers.hpp"

namespace calc {
namespace {

/// What all sheets draw on.
struct shared_parts {
  std::vector<cell> strings{};
  std::vector<std::string> codes{};                 ///< By style.
  std::vector<std::optional<format_id>> formats{};  ///< Of the styles that were met.
  /// Programs that compute nothing save 0 for each formula, and ask for all to be computed on loading.
  bool has_stale_results = false;
};

class sheet_reader {
 public:
  sheet_reader(book_builder& into, shared_parts& shared) : into_(into), book_(into.made()), parts_(shared) {}

  bool open(const element& next) {
    if (is_in_cell_ && (next.name == "row" || next.name == "c"))
      throw std::runtime_error(fmt::format("a cell in row {} holds a row or another cell", row_ + 1));
    if (next.name == "row") {
      row_ = next.count("r", row_ + 2) - 1;
      column_ = -1;
    } else if (next.name == "c") {
      open_cell(next);
    } else if (!is_in_cell_) {
      return next.name == "worksheet" || next.name == "sheetData";
    } else if (next.name == "f") {
      formula_type_ = next.find("t").value_or("normal");
      shared_id_ = next.count("si", 0);
      if (formula_type_ == "array" || formula_type_ == "dataTable") open_array(next["ref"]);
      collecting_ = &formula_;
    } else if (next.name == "is") {
      // Some programs write the text as a value too.
      value_.clear();
      has_inline_text_ = true;
    } else if (next.name == "v" && has_inline_text_) {
      return false;
    } else if (next.name == "v" || next.name == "t") {
      collecting_ = &value_;
      has_value_ = true;
    } else {
      return next.name == "r";
    }
    return true;
  }

  void text(std::string_view more) {
    if (collecting_ != nullptr) append_text(*collecting_, more);
  }

  void close(std::string_view name) {
    collecting_ = nullptr;
    if (name != "c") return;
    is_in_cell_ = false;
    cell saved = content();
    if (formula_type_ == "shared") share_formula();
    if (formula_.size() == 1 && !into_.is_in_array(column_, row_)) return into_.set(column_, row_, saved, format());
    if (parts_.has_stale_results && into_.takes_saved_results() && saved == 0) saved = empty;
    const bool is_unshown = format() == general_format && saved == empty && !book_.rounds_as_shown;
    into_.set_formula(column_, row_, formula_, saved, is_unshown ? inferred_format : format());
  }

 private:
  struct shared_formula {
    std::string text;
    std::int64_t column;
    std::int64_t row;
  };

  void open_cell(const element& next) {
    const std::optional<std::string_view> name = next.find("r");
    const std::optional<address> at = name ? parse_address(*name) : address{column_ + 1, row_};
    if (!at || !at->row || *at->row < 0)
      throw std::runtime_error("a cell's address is malformed, or beyond the limits of a sheet");
    is_in_cell_ = true;
    column_ = at->column;
    row_ = *at->row;
    type_ = next["t"];
    style_ = static_cast<std::size_t>(next.count("s", 0));
    formula_.assign(1, '=');
    formula_type_.clear();
    value_.clear();
    has_value_ = false;
    has_inline_text_ = false;
  }

  void open_array(std::string_view range) {
    const address end = parse_address(range.substr(range.find(':') + 1)).value_or(address{column_, row_});
    into_.add_array(column_, std::max<std::int64_t>(end.column - column_, 0) + 1,
                    {row_, std::max(end.row.value_or(row_), row_) + 1});
  }

  format_id format() {
    format_id found = general_format;
    if (style_ < parts_.codes.size()) {
      std::optional<format_id>& known = parts_.formats[style_];
      found = known ? *known : known.emplace(book_.formats.add(parts_.codes[style_]));
    }
    if (type_ == "b" && !book_.follows_excel) return book_.formats.add(boolean_code);
    if (type_ != "d" || book_.formats[found].shows != number_format::kind::number) return found;
    if (value_.find(':') == std::string::npos) return book_.formats.add(date_code);
    return book_.formats.add(value_.find('-') == 4 ? date_time_code : time_code);
  }

  /// Only the first cell has the text.
  void share_formula() {
    if (formula_.size() > 1) {
      shared_[shared_id_] = {formula_, column_, row_};
      return;
    }
    const auto first = shared_.find(shared_id_);
    if (first == shared_.end()) refuse_value(column_, row_, std::to_string(shared_id_), "shared formula");
    formula_ = copied(first->second.text, row_ - first->second.row, column_ - first->second.column);
  }

  cell content() {
    if (has_value_ && (has_inline_text_ || type_ == "str" || type_ == "inlineStr"))
      return book_.texts.add(unescaped(value_));
    value_.erase(value_.find_last_not_of(" \t\r\n") + 1).erase(0, value_.find_first_not_of(" \t\r\n"));
    if (value_.empty()) return empty;
    if (type_ == "e") return error_named(value_).value_or(error::wrong_type);
    const std::optional<double> number = type_ == "d"   ? days_in_iso(value_, book_.day_zero)
                                         : type_ == "b" ? truth_in_xml(value_)
                                                        : tabular::parse_number(value_, '.');
    if (!number || !std::isfinite(*number))
      refuse_value(column_, row_, value_, type_ == "d" ? "date" : type_ == "b" ? "boolean" : "number");
    if (type_ == "b") return book_.truth(*number != 0);
    if (type_ == "d" && book_.follows_excel && book_.day_zero == 0 && *number >= 2 && *number < first_common_day &&
        value_.find('-') == 4)
      return number_cell(*number - 1);
    if (type_ != "s") return number_cell(*number);
    if (*number < 0 || *number >= static_cast<double>(parts_.strings.size()))
      refuse_value(column_, row_, value_, "shared string");
    return parts_.strings[static_cast<std::size_t>(*number)];
  }

  book_builder& into_;
  book& book_;
  shared_parts& parts_;
  std::unordered_map<std::int64_t, shared_formula> shared_;
  std::int64_t row_ = -1;
  std::int64_t column_ = -1;
  std::string type_;
  std::string value_;
  bool is_in_cell_ = false;
  bool has_value_ = false;
  bool has_inline_text_ = false;
  std::size_t style_ = 0;
  std::string formula_;
  std::string formula_type_;
  std::int64_t shared_id_ = 0;
  std::string* collecting_ = nullptr;
};

}  // namespace

void read_xlsx(const archive& parts, book_builder& into) {
  const std::map<std::string, relationship> package = relationships_of(parts, "");
  const std::optional<std::string> main = part_of_type(package, "officeDocument");
  if (!main) return;
  if (main->ends_with(".bin")) throw std::runtime_error("it is a binary workbook.\nSave it as .xlsx or .ods");
  const workbook_index index = read_index(parts, *main);
  if (index.sheets.empty()) return;
  std::map<std::string, relationship> links = relationships_of(parts, *main);
  book& made = into.made();
  made.rules.minds_case = false;
  made.day_zero = index.counts_from_1904 ? day_zero_of_1904 : 0;
  // Results that Calc saved can be verified only by its own rules.
  const std::optional<std::string> properties = part_of_type(package, "extended-properties");
  made.follows_excel =
      !into.keeps_saved_results() || !properties || !parts.has(*properties) || !is_saved_by_calc(parts, *properties);
  made.rounds_as_shown = index.rounds_as_shown;
  shared_parts shared{.has_stale_results = index.has_stale_results};
  if (const auto part = part_of_type(links, "sharedStrings"); part && parts.has(*part))
    shared.strings = read_shared_strings(parts, *part, made.texts);
  if (const auto part = part_of_type(links, "styles")) shared.codes = read_xlsx_styles(parts, *part);
  shared.formats.resize(shared.codes.size());
  std::set<std::string> parsed;
  std::map<std::int64_t, std::size_t> sheet_of_tab;
  for (std::int64_t tab = -1; const auto& [name, id, is_hidden] : index.sheets) {
    ++tab;
    // Modules of VBA have no part, and sheets of macros hold no formulas of ours.
    if (id.empty() || links[id].type.ends_with("Macrosheet")) continue;
    if (!parsed.insert(tabular::in_lower_case(links[id].part)).second)
      throw std::runtime_error("two of its sheets are the same part");
    sheet_of_tab[tab] = made.sheets.size();
    into.begin_sheet(name);
    made.sheets.back().is_hidden = is_hidden;
    sheet_reader reader(into, shared);
    parts.parse(links[id].part,
                {std::bind_front(&sheet_reader::open, &reader), std::bind_front(&sheet_reader::close, &reader),
                 std::bind_front(&sheet_reader::text, &reader)});
  }
  for (const auto& [text, tab, meaning] : index.names) {
    if (tab < 0) made.names[text] = meaning;
    if (sheet_of_tab.contains(tab)) made.sheets[sheet_of_tab[tab]].names[text] = meaning;
  }
}

}  // namespace calc
