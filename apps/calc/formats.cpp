#include "calc/formats.hpp"

#include <algorithm>
#include <cmath>

#include "tabular/numbers.hpp"

namespace calc {
namespace {

/// Marks among a section's symbols.
constexpr char elapsed_mark = 'H';
constexpr char condition_mark = 'C';

bool has_any(std::string_view symbols, std::string_view wanted) {
  return symbols.find_first_of(wanted) != std::string_view::npos;
}

/// A code's sections in lower case, without their literal texts, paddings, colours and locales.
std::vector<std::string> symbols_of(std::string_view given) {
  const std::string lower = tabular::in_lower_case(given);
  std::vector<std::string> sections(1);
  for (std::string_view code = lower; !code.empty();) {
    std::size_t length = 1;
    if (code[0] == '"' || code[0] == '[') {
      const std::string_view inside = code.substr(1, code.find(code[0] == '"' ? '"' : ']', 1) - 1);
      length = inside.size() + 2;
      if (code[0] == '[' && has_any(inside.substr(0, 1), "<=>")) sections.back() += condition_mark;
      if (code[0] == '[' && !inside.empty() && inside.find_first_not_of("hms") == std::string_view::npos)
        sections.back() += elapsed_mark;
    } else if (has_any(code.substr(0, 1), "\\_*")) {
      length = 2;
    } else if (code.starts_with("general")) {
      length = std::string_view("general").size();
    } else if (code[0] == ';') {
      sections.emplace_back();
    } else {
      sections.back() += code[0];
    }
    code.remove_prefix(std::min(length, code.size()));
  }
  return sections;
}

number_format::kind kind_shown_by(std::string_view code, std::string_view symbols) {
  using enum number_format::kind;
  if (code == boolean_code) return truth;
  if (code.size() > 1 && code.find_first_not_of('0', code.starts_with('+') ? 1 : 0) == std::string_view::npos)
    return padded;
  if (has_any(symbols, {&elapsed_mark, 1})) return duration;
  if (has_any(symbols, "hs")) return has_any(symbols, "yd") ? date_time : time;
  return has_any(symbols, "ydm") ? date : number;
}

int digits_in(std::string_view symbols) {
  return static_cast<int>(std::ranges::count_if(symbols, [](char c) { return c == '0' || c == '#' || c == '?'; }));
}

std::optional<shown_precision> precision_of_section(std::string_view symbols) {
  if (digits_in(symbols) == 0) return shown_precision();
  if (has_any(symbols, "/")) return std::nullopt;
  const std::string_view mantissa = symbols.substr(0, std::min(symbols.find("e+"), symbols.find("e-")));
  const std::size_t point = std::min(mantissa.find('.'), mantissa.size());
  int places = digits_in(mantissa.substr(point));
  if (mantissa.size() < symbols.size())
    return digits_in(mantissa) - places == 1 ? std::optional(shown_precision{places, places, true}) : std::nullopt;
  // A percent sign scales by 100, and each comma after the digits by a thousandth.
  places += 2 * static_cast<int>(std::ranges::count(symbols, '%'));
  for (std::size_t at = symbols.find_last_of("0#?") + 1; at < symbols.size() && symbols[at] == ','; ++at) places -= 3;
  places = std::clamp(places, -shown_precision::all, shown_precision::all);
  return shown_precision{places, places};
}

std::optional<shown_precision> precision_of(const std::vector<std::string>& sections) {
  const std::optional<shown_precision> first = precision_of_section(sections[0]);
  const std::optional<shown_precision> second = sections.size() > 1 ? precision_of_section(sections[1]) : first;
  if (!first || !second || first->is_scientific != second->is_scientific) return std::nullopt;
  if (!has_any(sections[0], {&condition_mark, 1}))
    return shown_precision{first->places, second->places, first->is_scientific};
  // With conditions, the sections are not those of the two signs.
  const bool all_agree =
      sections.size() > 1 && first == second && (sections.size() < 3 || precision_of_section(sections[2]) == first);
  return all_agree ? first : std::nullopt;
}

}  // namespace

double shown_precision::applied_to(double number) const {
  const double size = std::abs(number);
  double power = number < 0 ? places_if_negative : places;
  if (is_scientific && size > 0) power -= std::floor(std::log10(size));
  const double scale = std::pow(10.0, std::abs(power));
  const double scaled = power < 0 ? size / scale : size * scale;
  if (!(scaled < 1e15) || power >= all) return number;
  // 1.005 is a little less as a double, and still rounds up.
  const double whole = std::round(scaled * (1 + 0x1p-51));
  return std::copysign(power < 0 ? whole * scale : whole / scale, number);
}

number_format::number_format(std::string_view its_code, bool for_ids) : code(its_code), is_for_ids(for_ids) {
  const std::vector<std::string> sections = symbols_of(code);
  shows = kind_shown_by(code, sections[0]);
  precision = shows == kind::number || shows == kind::padded ? precision_of(sections) : shown_precision();
}

format_id format_table::add(std::string_view code, bool for_ids) {
  auto& known = for_ids ? of_ids_ : of_numbers_;
  if (const auto found = known.find(code); found != known.end()) return found->second;
  all_.emplace_back(code, for_ids);
  return known[std::string(code)] = static_cast<format_id>(all_.size() - 1);
}

std::string_view built_in_code(std::int64_t number) {
  static const std::map<std::int64_t, std::string_view> codes{
      {1, "0"},
      {2, "0.00"},
      {3, "#,##0"},
      {4, "#,##0.00"},
      {5, R"("$"#,##0_);\("$"#,##0\))"},
      {6, R"("$"#,##0_);[Red]\("$"#,##0\))"},
      {7, R"("$"#,##0.00_);\("$"#,##0.00\))"},
      {8, R"("$"#,##0.00_);[Red]\("$"#,##0.00\))"},
      {9, "0%"},
      {10, "0.00%"},
      {11, "0.00E+00"},
      {12, "# ?/?"},
      {13, R"(# ??/??)"},
      {14, "mm-dd-yy"},
      {15, "d-mmm-yy"},
      {16, "d-mmm"},
      {17, "mmm-yy"},
      {18, "h:mm AM/PM"},
      {19, "h:mm:ss AM/PM"},
      {20, "h:mm"},
      {21, "h:mm:ss"},
      {22, "m/d/yy h:mm"},
      {37, "#,##0 ;(#,##0)"},
      {38, "#,##0 ;[Red](#,##0)"},
      {39, "#,##0.00;(#,##0.00)"},
      {40, "#,##0.00;[Red](#,##0.00)"},
      {41, R"(_(* #,##0_);_(* \(#,##0\);_(* "-"_);_(@_))"},
      {42, R"(_("$"* #,##0_);_("$"* \(#,##0\);_("$"* "-"_);_(@_))"},
      {43, R"(_(* #,##0.00_);_(* \(#,##0.00\);_(* "-"??_);_(@_))"},
      {44, R"(_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_))"},
      {45, "mm:ss"},
      {46, "[h]:mm:ss"},
      {47, "mmss.0"},
      {48, "##0.0E+0"},
      {49, "@"}};
  if (const auto found = codes.find(number); found != codes.end()) return found->second;
  // Those of East Asian locales differ by language.
  if (number == 32 || number == 33) return time_code;
  return (number >= 27 && number <= 36) || (number >= 50 && number <= 58) ? date_code : "General";
}

std::string literal_in_code(std::string_view text) {
  if (text.empty()) return "";
  if (text.size() == 1) return '\\' + std::string(text);
  std::string code = "\"";
  for (const char c : text) code += c == '"' ? std::string_view(R"("\"")") : std::string_view(&c, 1);
  return code + '"';
}

}  // namespace calc
