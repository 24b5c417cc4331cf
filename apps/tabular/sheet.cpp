#include "tabular/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tabular/arff.hpp"
#include "tabular/delimited.hpp"
#include "tabular/numbers.hpp"

namespace tabular {

files::decoded require_text(const std::string& name, std::string_view bytes, const hints& given,
                            const std::function<void()>& spare_memory) {
  if (bytes.starts_with("PK\3\4"))
    throw std::runtime_error(name + " is a workbook or a zip archive.\nSave the table as CSV.");
  return files::decode(name, bytes, given.encoding, spare_memory);
}

notation notations::of(std::size_t column) const {
  const auto own = own_dates.find(column);
  return {decimal.value_or('.'), own == own_dates.end() ? usual_dates : own->second};
}

void notations::require_certain(std::size_t column) const {
  if (const auto doubt = doubts.find(column); doubt != doubts.end()) throw std::runtime_error(doubt->second);
}

bool word_rules::is_missing(std::string_view text) const {
  if (!missing) return tabular::is_missing(text);
  return text.empty() || std::ranges::any_of(*missing, [&](const std::string& word) {
           const std::optional<double> number = parse_number(word, '.');
           return equal_but_for_case(text, word) ||
                  (number && parse_any_value(text).value_or(value{NAN}).number == *number);
         });
}

bool sheet::is_gap(std::size_t column, const field& cell) const {
  if (!form.is_arff) return rules.is_missing(cell.core);
  return cell.core == "?" || (rules.is_missing(cell.core) &&
                              (rules.missing || std::ranges::count(declared[column].values, cell.core) == 0));
}

void sheet::for_each_row(const std::function<void(std::size_t, const std::vector<field>&)>& visit) const {
  if (rows.empty()) return;
  std::vector<field> expanded;
  record_reader reader(text.substr(offset_of(rows[0])), form);
  for (std::size_t row = 0; row < rows.size() && reader.next();) {
    pass_over(reader.current());
    if (reader.current().typed.data() != rows[row].typed.data()) continue;
    const bool is_sparse_row = form.is_arff && is_sparse(rows[row]);
    if (is_sparse_row) expand_sparse(*this, rows[row], expanded);
    visit(row++, is_sparse_row ? expanded : reader.fields());
  }
}

std::string sheet::describe(std::size_t column) const {
  const bool is_named = column < names.size() && !names[column].empty();
  return fmt::format("column {}{}", column + 1, is_named ? " (" + shown(names[column]) + ")" : "");
}

std::runtime_error sheet::fault(std::int64_t line, std::string_view cause) const {
  return std::runtime_error(fmt::format("{}:{}: {}", name, line, cause));
}

void sheet::require_closed_quotes(const record_reader& reader) const {
  if (reader.unclosed_field() != 0)
    throw fault(reader.current().line, describe(reader.unclosed_field() - 1) + " opens a quote that is not closed.");
}

void sheet::add_row(const record_reader& reader) {
  require_closed_quotes(reader);
  const std::int64_t line = reader.current().line;
  const std::size_t filled = reader.filled_width();
  const std::size_t count = reader.fields().size();
  const bool is_blank_line = count == 0 || (count == 1 && reader.fields()[0].typed.find('"') == std::string_view::npos);
  if (filled == 0 && (!keeps_empty_rows || is_blank_line || count < width)) return;
  if (count < width)
    throw fault(line, fmt::format("the row ends before {}, and the table has {} columns.", describe(count), width));
  if (filled > width) {
    throw fault(line,
                fmt::format("the row goes on to column {}, and the table has {} columns.\nPut text that holds the "
                            "separator in double quotes.",
                            filled, width));
  }
  rows.push_back(reader.current());
  pass_over(reader.current());
}

void sheet::pass_over(const record& part) const {
  if (spare_memory && ends_an_interval(text, part)) spare_memory();
}

sheet parse_sheet(std::string name, std::string_view bytes, const hints& given, std::function<void()> spare_memory) {
  const files::decoded file = require_text(name, bytes, given, spare_memory);
  const std::string_view content = file.content();
  sheet result{.name = std::move(name),
               .text = file.text,
               .keeps_empty_rows = given.keeps_empty_rows,
               .rules = given.rules,
               .spare_memory = std::move(spare_memory),
               .converted = file.converted};
  if (is_arff(content)) {
    read_arff(result, content);
  } else {
    read_delimited(result, content, given);
  }
  if (result.rows.empty()) throw std::runtime_error(result.name + " has no rows of data.");
  return result;
}

}  // namespace tabular
