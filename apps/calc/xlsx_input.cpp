// SpreadsheetML, as ECMA-376 defines it in Part 1, section 18.

#include <unicode/unistr.h>

#include <charconv>
#include <cmath>
#include <set>
#include <unordered_map>

#include "calc/archive.hpp"
#include "calc/workbook.hpp"
#include "tabular/numbers.hpp"

namespace calc {
namespace {

namespace fs = std::filesystem;

struct relationship {
  std::string type;  ///< Its last word.
  std::string part;
};

/// By their ids. The package's own are those of the part "".
std::map<std::string, relationship> relationships_of(const archive& parts, const fs::path& part) {
  std::map<std::string, relationship> found;
  parts.parse(part.parent_path() / "_rels" / part.filename().concat(".rels"), {[&](const element& next) {
                if (next.name == "Relationship")
                  found[std::string(next["Id"])] = {
                      fs::path(next["Type"]).filename(),
                      (part.parent_path() / next["Target"]).lexically_normal().relative_path()};
                return true;
              }});
  return found;
}

std::optional<std::string> part_of_type(const std::map<std::string, relationship>& all, std::string_view type) {
  for (const auto& [id, each] : all) {
    if (each.type == type) return each.part;
  }
  return std::nullopt;
}

/// Characters that XML cannot hold are written as _x000D_.
std::string unescaped(std::string_view text) {
  constexpr std::size_t escape_length = 7;
  std::string plain;
  for (std::size_t at = 0; (at = text.find("_x")) != std::string_view::npos && at + escape_length <= text.size();) {
    std::uint16_t code = 0;
    const char* last = &text[at + escape_length - 1];
    const bool is_escape = *last == '_' && std::from_chars(&text[at + 2], last, code, 16).ptr == last;
    plain += text.substr(0, is_escape ? at : at + 1);
    if (is_escape) icu::UnicodeString(static_cast<char16_t>(code)).toUTF8String(plain);
    text.remove_prefix(at + (is_escape ? escape_length : 1));
  }
  return plain.append(text);
}

std::vector<cell> read_shared_strings(const archive& parts, const std::string& part, text_pool& into) {
  std::vector<cell> strings;
  std::string text;
  bool is_in_text = false;
  parts.parse(part, {[&](const element& next) {
                       is_in_text = next.name == "t";
                       return next.name != "rPh";
                     },
                     [&](std::string_view name) {
                       is_in_text = false;
                       if (name == "si") strings.push_back(into.add(unescaped(std::exchange(text, ""))));
                     },
                     [&](std::string_view more) { append_text(text, is_in_text ? more : ""); }});
  return strings;
}

class sheet_reader {
 public:
  sheet_reader(book_builder& into, std::span<const cell> strings) : into_(into), strings_(strings) {}

  bool open(const element& next) {
    if (next.name == "row") {
      row_ = next.count("r", row_ + 2) - 1;
      column_ = -1;
    } else if (next.name == "c") {
      open_cell(next);
    } else if (next.name == "f") {
      formula_type_ = next.find("t").value_or("normal");
      shared_id_ = next.count("si", 0);
      collecting_ = &formula_;
    } else if (next.name == "v" || next.name == "t") {
      collecting_ = &value_;
      has_value_ = true;
    } else {
      return next.name == "worksheet" || next.name == "sheetData" || next.name == "is" || next.name == "r";
    }
    return true;
  }

  void text(std::string_view more) {
    if (collecting_ != nullptr) append_text(*collecting_, more);
  }

  void close(std::string_view name) {
    collecting_ = nullptr;
    if (name != "c") return;
    if (formula_type_.empty()) return into_.set(column_, row_, content());
    if (formula_type_ == "shared") share_formula();
    const bool is_plain = formula_type_ == "normal" || formula_type_ == "shared";
    into_.set_formula(column_, row_, formula_, content(),
                      is_plain ? "" : "array formulas and data tables are not supported");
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
    column_ = at->column;
    row_ = *at->row;
    type_ = next["t"];
    formula_.assign(1, '=');
    formula_type_.clear();
    value_.clear();
    has_value_ = false;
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
    if (has_value_ && (type_ == "str" || type_ == "inlineStr")) return into_.made().texts.add(unescaped(value_));
    if (value_.empty()) return empty;
    if (type_ == "e") return error_named(value_).value_or(error::wrong_type);
    const std::optional<double> number = type_ == "d"   ? days_spelled_by(value_)
                                         : type_ == "b" ? number_spelled_by(value_)
                                                        : tabular::parse_number(value_, '.');
    if (!number || !std::isfinite(*number)) refuse_value(column_, row_, value_, type_ == "d" ? "date" : "number");
    if (type_ != "s")
      return number_cell(*number - (type_ == "d" && into_.made().counts_days_from_1904 ? days_to_1904 : 0));
    if (*number < 0 || *number >= static_cast<double>(strings_.size()))
      refuse_value(column_, row_, value_, "shared string");
    return strings_[static_cast<std::size_t>(*number)];
  }

  static constexpr double days_to_1904 = 1462;

  book_builder& into_;
  std::span<const cell> strings_;
  std::unordered_map<std::int64_t, shared_formula> shared_;
  std::int64_t row_ = -1;
  std::int64_t column_ = -1;
  std::string type_;
  std::string value_;
  bool has_value_ = false;
  std::string formula_;
  std::string formula_type_;
  std::int64_t shared_id_ = 0;
  std::string* collecting_ = nullptr;
};

struct workbook_index {
  struct name {
    std::string text;
    std::int64_t sheet;  ///< Negative for the whole book.
    std::string meaning{};
  };

  std::vector<std::pair<std::string, std::string>> sheets;  ///< Names and ids.
  std::vector<name> names;
  bool counts_from_1904 = false;
};

workbook_index read_index(const archive& parts, const std::string& part) {
  workbook_index found;
  bool is_in_name = false;
  parts.parse(part, {[&](const element& next) {
                       is_in_name = next.name == "definedName";
                       if (is_in_name)
                         found.names.push_back({tabular::in_lower_case(next["name"]), next.count("localSheetId", -1)});
                       if (next.name == "sheet") found.sheets.emplace_back(unescaped(next["name"]), next["id"]);
                       if (next.name == "workbookPr")
                         found.counts_from_1904 = next["date1904"] == "1" || next["date1904"] == "true";
                       return next.name != "extLst";
                     },
                     [&](std::string_view /*name*/) { is_in_name = false; },
                     [&](std::string_view more) {
                       if (is_in_name) append_text(found.names.back().meaning, more);
                     }});
  return found;
}

}  // namespace

void read_xlsx(const archive& parts, book_builder& into) {
  const std::optional<std::string> main = part_of_type(relationships_of(parts, ""), "officeDocument");
  if (!main) return;
  if (main->ends_with(".bin")) throw std::runtime_error("it is a binary workbook.\nSave it as .xlsx or .ods");
  const workbook_index index = read_index(parts, *main);
  if (index.sheets.empty()) return;
  std::map<std::string, relationship> links = relationships_of(parts, *main);
  book& made = into.made();
  made.rules.minds_case = false;
  made.counts_days_from_1904 = index.counts_from_1904;
  const std::optional<std::string> strings_part = part_of_type(links, "sharedStrings");
  const std::vector<cell> strings =
      strings_part ? read_shared_strings(parts, *strings_part, made.texts) : std::vector<cell>();
  std::set<std::string> parsed;
  for (const auto& [name, id] : index.sheets) {
    if (!parsed.insert(tabular::in_lower_case(links[id].part)).second)
      throw std::runtime_error("two of its sheets are the same part");
    into.begin_sheet(name);
    sheet_reader reader(into, strings);
    parts.parse(links[id].part,
                {std::bind_front(&sheet_reader::open, &reader), std::bind_front(&sheet_reader::close, &reader),
                 std::bind_front(&sheet_reader::text, &reader)});
  }
  for (const auto& [text, sheet, meaning] : index.names)
    (sheet >= 0 && sheet < std::ssize(made.sheets) ? made.sheets[static_cast<std::size_t>(sheet)].names
                                                   : made.names)[text] = meaning;
}

}  // namespace calc
