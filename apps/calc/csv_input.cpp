#include <cmath>

#include "calc/csv.hpp"
#include "tabular/numbers.hpp"

namespace calc {

new_column::new_column(std::string_view given) {
  given.remove_prefix(std::min(given.find_first_not_of(' '), given.size()));
  const std::size_t sign = given.find_first_of("=(<>\"");
  if (sign != std::string_view::npos && given[sign] == '=') {
    name = given.substr(0, sign);
    name.erase(name.find_last_not_of(' ') + 1);
    given.remove_prefix(!name.empty() && given.substr(sign).starts_with("==") ? sign + 2 : sign + 1);
  }
  formula = '=' + std::string(given);
}

book read_table(const tabular::grid& table, std::span<const new_column> formulas) {
  book_builder builder;
  text_pool& texts = builder.made().texts;
  builder.begin_sheet("Sheet1");
  builder.extend(static_cast<std::int64_t>(table.width + formulas.size()), table.rows);
  table.for_each_row(0, table.rows, [&](std::int64_t row, const std::vector<tabular::field>& fields) {
    for (std::int64_t column = -1; const tabular::field& each : fields) {
      ++column;
      if (each.core.empty()) continue;
      const std::optional<double> number = tabular::parse_number(each.core, table.form.decimal);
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
