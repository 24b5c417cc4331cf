#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "calc/csv.hpp"
#include "tabular/numbers.hpp"

namespace calc {

new_column::new_column(std::string_view given) {
  given.remove_prefix(std::min(given.find_first_not_of(' '), given.size()));
  const std::size_t sign = given.find_first_of("=<>\"");
  const std::string_view before = given.substr(0, sign);
  if (sign != std::string_view::npos && given[sign] == '=' &&
      std::ranges::count(before, '(') == std::ranges::count(before, ')')) {
    name = given.substr(0, sign);
    name.erase(name.find_last_not_of(' ') + 1);
    given.remove_prefix(!name.empty() && given.substr(sign).starts_with("==") ? sign + 2 : sign + 1);
  }
  formula = '=' + std::string(given);
}

std::string doubt_about_header(const tabular::grid& table, std::span<const new_column> formulas) {
  std::vector<std::int64_t> rows;
  for (const new_column& each : formulas) {
    for (const std::int64_t row : moving_rows_in(each.formula)) rows.push_back(row);
  }
  const std::int64_t first = table.first_data_row();
  if (std::ranges::count(rows, first) > 0 || std::ranges::count(rows, table.header_row.value_or(1)) == 0) return "";
  if (table.header_row)
    return fmt::format(
        "row {} is taken as the header, so formulas are written for row {}, but they refer to the header. Give "
        "--no-header if it is data.",
        first, first + 1);
  bool has_text = false;
  table.for_each_row(0, 1, [&](std::int64_t /*row*/, std::span<const tabular::field> fields) {
    has_text = std::ranges::any_of(
        fields, [](const tabular::field& each) { return !each.core.empty() && !tabular::is_number(each.core); });
  });
  return has_text ? "row 1 is taken as data, so formulas are written for it, but they refer to row 2. Give --header if "
                    "it is a header."
                  : "";
}

book read_table(const tabular::grid& table, std::span<const new_column> formulas) {
  book_builder builder;
  text_pool& texts = builder.made().texts;
  // Memory that is never touched costs nothing, and growing would copy.
  texts.reserve(table.text.size());
  builder.begin_sheet("Sheet1");
  builder.extend(static_cast<std::int64_t>(table.width + formulas.size()), table.rows);
  table.for_each_row(0, table.rows, [&](std::int64_t row, const std::vector<tabular::field>& fields) {
    for (std::int64_t column = -1; const tabular::field& each : fields) {
      ++column;
      if (each.core.empty()) continue;
      std::optional<double> number = tabular::parse_number(each.core, table.form.decimal);
      if (!number && each.core.find('-') == 4) number = days_spelled_by(each.core);
      builder.set(column, row, number && std::isfinite(*number) ? number_cell(*number) : texts.add(each.text()));
    }
  });
  for (auto column = static_cast<std::int64_t>(table.width); const new_column& added : formulas) {
    if (table.header_row)
      builder.set(column, *table.header_row, texts.add(added.name.empty() ? added.formula.substr(1) : added.name));
    builder.fill_down(column++, {table.first_data_row(), table.rows}, added.formula);
  }
  return std::move(builder).finish();
}

}  // namespace calc
