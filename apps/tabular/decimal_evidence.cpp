#include "tabular/decimal_evidence.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tabular/numbers.hpp"

namespace tabular {

void decimal_evidence::add(const record_reader& reader) {
  for (std::size_t column = 0; column < reader.fields().size(); ++column) {
    const std::string_view text = reader.fields()[column].core;
    if (std::abs(lead_of_point_) > 1000 || std::ranges::none_of(text, [](char c) { return c == '.' || c == ','; }))
      continue;
    const bool by_point = parse_number(text, '.').has_value();
    const bool by_comma = parse_number(text, ',').has_value();
    lead_of_point_ += static_cast<int>(by_point) - static_cast<int>(by_comma);
    std::optional<place>& first = by_point && by_comma ? doubt_ : by_point ? only_by_point_ : only_by_comma_;
    if ((by_point || by_comma) && !first) first = {text, reader.current().line, column};
  }
}

std::optional<char> decimal_evidence::decide(const sheet& of, std::optional<char> usual) const {
  if (lead_of_point_ != 0) return lead_of_point_ < 0 ? ',' : '.';
  if (!doubt_ || usual) return usual;
  const auto& [text, line, column] = *doubt_;
  // Only where commas are decimal do points group thousands, and there semicolons separate.
  if (text.find(',') == std::string_view::npos && of.form.separator != ';') return '.';
  throw of.fault(
      line, fmt::format("{} has {}, which may be a fraction or thousands.\nGive --decimal point or --decimal comma.",
                        of.describe(column), shown(text)));
}

std::optional<std::string> decimal_evidence::dissent(const sheet& of, char decimal) const {
  const std::optional<place>& other = decimal == '.' ? only_by_comma_ : only_by_point_;
  if (!other) return std::nullopt;
  const auto& [text, line, column] = *other;
  const auto [used, unused] = decimal == '.' ? std::pair("point", "comma") : std::pair("comma", "point");
  return of
      .fault(line, fmt::format("{} has {}, which is taken as text, since the decimal mark seems to be the {}. Give "
                               "--decimal {} if it is a number.",
                               of.describe(column), shown(text), used, unused))
      .what();
}

}  // namespace tabular
