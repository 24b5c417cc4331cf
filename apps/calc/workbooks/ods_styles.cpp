// OpenDocument 1.3 defines data styles in Part 3, section 16.29. Here each becomes a code.

#include <algorithm>
#include <array>
#include <utility>

#include "calc/workbooks/ods_styles.hpp"

namespace calc {
namespace {

/// A count of digits in an attribute. No format shows more than 30.
std::size_t digit_count(const element& number, std::string_view attribute, std::size_t otherwise) {
  return static_cast<std::size_t>(
      std::min<std::int64_t>(number.count(attribute, static_cast<std::int64_t>(otherwise)), 30));
}

std::string decimals_code(const element& number) {
  const std::size_t places = digit_count(number, "decimal-places", 0);
  const std::size_t least = std::min(digit_count(number, "min-decimal-places", places), places);
  return places == 0 ? "" : '.' + std::string(least, '0') + std::string(places - least, '#');
}

std::string number_code(const element& number) {
  std::string code(digit_count(number, "min-integer-digits", 1), '0');
  const bool is_grouped = number["grouping"] == "true";
  if (!number.find("decimal-places") && code.size() < 2 && !is_grouped) return "General";
  const std::size_t width = std::max(digit_count(number, "exponent-interval", 1), std::size_t{is_grouped ? 4U : 1U});
  code.insert(0, width - std::min(width, code.size()), '#');
  if (is_grouped) code.insert(code.end() - 3, ',');
  code += decimals_code(number);
  const std::string_view factor = number["display-factor"];
  return code.append(std::min(factor.find('.'), factor.size()) / 3, ',');
}

}  // namespace

bool ods_styles::open(const element& next) {
  if (data_style_ != nullptr) {
    add_to_code(next);
  } else if (next.name == "style") {
    style_ = &(styles_[std::string(next["name"])] = {std::string(next["parent-style-name"]),
                                                     std::string(next["data-style-name"])});
  } else if (next.name == "table-properties" && style_ != nullptr) {
    style_->is_hidden = next["display"] == "false";
  } else if (next.name == "table-cell-properties" && style_ == nullptr &&
             next.find("decimal-places").value_or("-1") != "-1") {
    general_places_ = digit_count(next, "decimal-places", 0);
  } else if (next.name.ends_with("-style") && next.name != "default-style") {
    data_style_ =
        &(data_styles_[std::string(next["name"])] = {.is_percentage = next.name == "percentage-style",
                                                     .counts_elapsed = next["truncate-on-overflow"] == "false"});
  }
  return true;
}

void ods_styles::add_to_code(const element& part) {
  // Each has a short form and a long one.
  static const std::map<std::string_view, std::array<std::string_view, 2>> fields{
      {"day", {"d", "dd"}},         {"month", {"m", "mm"}},
      {"year", {"yy", "yyyy"}},     {"day-of-week", {"ddd", "dddd"}},
      {"hours", {"h", "hh"}},       {"minutes", {"m", "mm"}},
      {"seconds", {"s", "ss"}},     {"am-pm", {"AM/PM", "AM/PM"}},
      {"text-content", {"@", "@"}}, {"boolean", {boolean_code, boolean_code}}};
  std::string added;
  if (const auto field = fields.find(part.name); field != fields.end()) {
    added = field->second[part["style"] == "long" ? 1 : 0];
    if (part["textual"] == "true") added += "mm";
    if (std::exchange(data_style_->counts_elapsed, false)) added = '[' + added + ']';
    added += decimals_code(part);
  } else if (part.name == "number") {
    added = number_code(part);
  } else if (part.name == "scientific-number") {
    added = number_code(part) + "E+" +
            std::string(std::max<std::size_t>(digit_count(part, "min-exponent-digits", 2), 1), '0');
  } else if (part.name == "fraction") {
    const std::string digits(std::max<std::size_t>(digit_count(part, "min-denominator-digits", 1), 1), '?');
    const std::int64_t denominator = part.count("denominator-value", 0);
    added = (part.find("min-integer-digits") ? "# " : "") + digits + '/' +
            (denominator > 0 ? std::to_string(denominator) : digits);
  } else if (part.name == "text" || part.name == "currency-symbol") {
    literal_.emplace();
  } else if (constexpr std::string_view subject = "value()";
             part.name == "map" && part["condition"].starts_with(subject)) {
    data_style_->choices.emplace_back(part["condition"].substr(subject.size()), part["apply-style-name"]);
  }
  append_text(data_style_->code, added);
}

void ods_styles::text(std::string_view more) {
  if (literal_) append_text(*literal_, more);
}

void ods_styles::close(std::string_view name) {
  if (const std::optional<std::string> literal = std::exchange(literal_, std::nullopt);
      literal && data_style_ != nullptr) {
    const std::size_t sign = data_style_->is_percentage ? literal->find('%') : std::string::npos;
    append_text(data_style_->code, *literal == ":" ? ":" : literal_in_code(literal->substr(0, sign)));
    if (sign != std::string::npos) append_text(data_style_->code, '%' + literal_in_code(literal->substr(sign + 1)));
  }
  if (name == "style") style_ = nullptr;
  if (name.ends_with("-style")) data_style_ = nullptr;
}

std::string ods_styles::code_of(const data_style& whole) const {
  // A code's sections are for these by their places.
  constexpr std::array<std::string_view, 3> usual{">0", "<0", "=0"};
  std::string code;
  for (std::size_t k = 0; k < std::min(whole.choices.size(), usual.size()); ++k) {
    const auto& [condition, name] = whole.choices[k];
    const auto chosen = data_styles_.find(name);
    if (chosen == data_styles_.end()) continue;
    // A code for numbers and texts alone is written with a condition that every number meets.
    const bool is_implied =
        condition == usual[k] || (k == 0 && (condition == ">=0" || condition.starts_with("<=1.79769")));
    if (!is_implied) code += '[' + (condition.starts_with("!=") ? "<>" + condition.substr(2) : condition) + ']';
    code += chosen->second.code + ';';
  }
  return code + whole.code;
}

format_id ods_styles::format_of(std::string_view name) {
  const auto own = styles_.find(name);
  if (own == styles_.end()) return general_format;
  std::optional<format_id>& known = own->second.format;
  if (known) return *known;
  auto source = own;
  // The count ends a cycle of parents.
  for (int left = deepest_xml; left > 0 && source != styles_.end() && source->second.data_style.empty(); --left)
    source = styles_.find(source->second.parent);
  const auto found = source == styles_.end() ? data_styles_.end() : data_styles_.find(source->second.data_style);
  const std::string code = found == data_styles_.end() ? "" : code_of(found->second);
  return known.emplace(code.empty() ? general_format : formats_.add(code));
}

bool ods_styles::hides_sheet(std::string_view name) const {
  const auto found = styles_.find(name);
  return found != styles_.end() && found->second.is_hidden;
}

}  // namespace calc
