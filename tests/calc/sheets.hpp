#pragma once

#include <nlohmann/json.hpp>

#include "calc/csv.hpp"
#include "calc/evaluate.hpp"
#include "support/support.hpp"

namespace yoke::testing {

/// A table with no header, and the formulas filled down beside it.
inline calc::book table_with(std::string_view table, const std::vector<std::string>& formulas) {
  return calc::read_table(
      tabular::parse_grid("table", table, {.has_header = false}, calc::most_rows, calc::most_columns),
      std::vector<calc::new_column>(formulas.begin(), formulas.end()));
}

inline calc::book computed(std::string_view table, const std::vector<std::string>& formulas) {
  calc::book result = table_with(table, formulas);
  calc::evaluate(result);
  return result;
}

inline std::string as_csv(const calc::book& book, std::size_t sheet = 0) {
  std::string text;
  calc::write_csv(book, sheet, [&](std::string_view part) { text += part; });
  return text;
}

/// `expected` is a number, a text, or an object with an error's name.
inline bool agrees(const calc::book& book, calc::cell got, const nlohmann::json& expected) {
  if (expected.is_object())
    return calc::is_error(got) && calc::name_of_error(got) == expected.at("error").get<std::string>();
  if (expected.is_string()) return calc::is_text(got) && book.texts[got] == expected.get<std::string>();
  return calc::is_number(got) && std::abs(calc::number_in(got) - expected.get<double>()) <=
                                     1e-9 * std::max(1.0, std::abs(expected.get<double>()));
}

}  // namespace yoke::testing
