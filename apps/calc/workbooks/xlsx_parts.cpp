#include "calc/workbooks/xlsx_parts.hpp"

#include <unicode/unistr.h>

#include <charconv>

#include "calc/formats.hpp"
#include "tabular/numbers.hpp"

namespace calc {
namespace {

namespace fs = std::filesystem;

bool is_true(std::string_view text) { return truth_in_xml(text) == 1; }

}  // namespace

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

bool is_saved_by_calc(const archive& parts, const std::string& part) {
  std::string program;
  parts.parse(part,
              {.open = [](const element& next) { return next.name == "Properties" || next.name == "Application"; },
               .text = [&](std::string_view more) { append_text(program, more); }});
  return program.find("LibreOffice") != std::string::npos;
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

workbook_index read_index(const archive& parts, const std::string& part) {
  workbook_index found;
  bool is_in_name = false;
  parts.parse(part, {[&](const element& next) {
                       is_in_name = next.name == "definedName";
                       if (is_in_name)
                         found.names.push_back({tabular::in_lower_case(next["name"]), next.count("localSheetId", -1)});
                       if (next.name == "sheet")
                         found.sheets.push_back({unescaped(next["name"]), std::string(next["id"]),
                                                 next.find("state").value_or("visible") != "visible"});
                       if (next.name == "workbookPr") found.counts_from_1904 = is_true(next["date1904"]);
                       if (next.name == "calcPr") {
                         found.rounds_as_shown = !is_true(next.find("fullPrecision").value_or("1"));
                         found.has_stale_results = is_true(next["fullCalcOnLoad"]);
                       }
                       return next.name != "extLst";
                     },
                     [&](std::string_view /*name*/) { is_in_name = false; },
                     [&](std::string_view more) {
                       if (is_in_name) append_text(found.names.back().meaning, more);
                     }});
  return found;
}

std::vector<std::string> read_xlsx_styles(const archive& parts, const std::string& part) {
  constexpr std::size_t longest_code = 1024;
  std::map<std::int64_t, std::string> own_codes;
  std::vector<std::int64_t> numbers;
  parts.parse(part, {[&](const element& next) {
                if (next.name == "numFmt")
                  own_codes[next.count("numFmtId", 0)] = next["formatCode"].substr(0, longest_code);
                if (next.name == "xf") numbers.push_back(next.count("numFmtId", 0));
                return next.name == "styleSheet" || next.name == "numFmts" || next.name == "cellXfs";
              }});
  std::vector<std::string> codes;
  codes.reserve(numbers.size());
  for (const std::int64_t number : numbers) {
    const auto own = own_codes.find(number);
    codes.emplace_back(own == own_codes.end() ? built_in_code(number) : own->second);
  }
  return codes;
}

}  // namespace calc
