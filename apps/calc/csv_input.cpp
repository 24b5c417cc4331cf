#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "calc/csv.hpp"
#include "calc/typed_formats.hpp"
#include "tabular/dates.hpp"
#include "tabular/field_output.hpp"
#include "tabular/numbers.hpp"

namespace calc {
namespace {

/// The error that a field names, or else its text without the guard that CSV output puts before it.
cell text_or_error(const tabular::field& given, text_pool& texts) {
  if (given.core.starts_with('#') || given.core.starts_with("Err:")) {
    if (const std::optional<cell> named = error_named(given.core)) return *named;
  }
  const std::string text = given.text();
  return texts.add(std::string_view(text).substr(text.starts_with('\'') && tabular::needs_guard(text) ? 1 : 0));
}

}  // namespace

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

void require_same_first_row(const tabular::grid& table, std::span<const new_column> formulas) {
  std::vector<std::int64_t> rows;
  for (const new_column& each : formulas) {
    for (const std::int64_t row : moving_rows_in(each.formula)) rows.push_back(row);
  }
  const std::int64_t first = table.first_data_row();
  if (std::ranges::count(rows, first) > 0 || std::ranges::count(rows, table.header_row.value_or(1)) == 0) return;
  if (table.header_row)
    throw std::runtime_error(fmt::format(
        "row {} looks like a header, so formulas are written for row {}, but they refer to the header.\nWrite them for "
        "row {}, or give --no-header if it is data, or --header if they are meant so.",
        first, first + 1, first + 1));
  // A row of plain numbers is data beyond doubt, so the formulas look ahead.
  bool may_be_names = false;
  table.for_each_row(0, 1, [&](std::int64_t /*row*/, std::span<const tabular::field> fields) {
    may_be_names = std::ranges::any_of(fields, [](const tabular::field& each) {
      return !each.core.empty() && (!tabular::is_number(each.core) || tabular::may_be_year(each.core));
    });
  });
  if (!may_be_names) return;
  throw std::runtime_error(
      "row 1 looks like data, so formulas are written for it, but they refer to row 2.\nGive --header if it is a "
      "header, or --no-header if they are meant so.");
}

book read_table(const tabular::grid& table, std::span<const new_column> formulas, bool exact_formats) {
  std::vector<tabular::notation> notations;
  for (std::size_t column = 0; column < table.width; ++column) {
    notations.push_back(table.notation_of(column));
    if (table.spelling.doubts.contains(column) && std::ranges::any_of(formulas, [&](const new_column& each) {
          return refers_to_column(each.formula, static_cast<std::int64_t>(column));
        }))
      table.spelling.require_certain(column);
  }
  book_builder builder;
  builder.made().notation.decimal = table.form.decimal;
  if (table.spelling.usual_dates != tabular::date_order::unknown)
    builder.made().notation.dates = table.spelling.usual_dates;
  text_pool& texts = builder.made().texts;
  // Memory that is never touched costs nothing, and growing would copy.
  texts.reserve(table.text.size());
  builder.begin_sheet("Sheet1");
  builder.extend(static_cast<std::int64_t>(table.width + formulas.size()), table.rows);
  typed_formats formats(builder.made().formats, exact_formats);
  table.for_each_row(0, table.rows, [&](std::int64_t row, const std::vector<tabular::field>& fields) {
    for (std::size_t k = 0; k < fields.size(); ++k) {
      const std::string_view typed = fields[k].core;
      if (typed.empty()) continue;
      const auto column = static_cast<std::int64_t>(k);
      std::optional<tabular::value> read = tabular::parse_value(typed, notations[k]);
      // No formula uses a column that is in doubt, and output must not settle it either.
      if (exact_formats && table.spelling.doubts.contains(k) &&
          typed.find_first_not_of("-0123456789") != std::string_view::npos)
        read.reset();
      if (read && is_long_id(typed)) {
        builder.made().columns_with_long_ids.insert(column);
        read.reset();
      }
      if (read && std::isfinite(read->number)) {
        builder.set(column, row, number_cell(read->number), formats.of(typed, *read, notations[k]));
      } else {
        builder.set(column, row, text_or_error(fields[k], texts));
      }
    }
  });
  for (auto column = static_cast<std::int64_t>(table.width); const new_column& added : formulas) {
    if (table.header_row)
      builder.set(column, *table.header_row, texts.add(added.name.empty() ? added.formula.substr(1) : added.name));
    builder.fill_down(column++, {table.first_data_row(), table.rows}, added.formula);
  }
  book made = std::move(builder).finish();
  for (column& each : made.sheets[0].columns) spread_id_format(each, made.formats);
  return made;
}

}  // namespace calc
