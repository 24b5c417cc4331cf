#include "tabular/sheet.hpp"

#include <fmt/format.h>

#include "tabular/arff.hpp"
#include "tabular/delimited.hpp"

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
               .spare_memory = std::move(spare_memory),
               .converted = file.converted};
  is_arff(content) ? read_arff(result, content) : read_delimited(result, content, given);
  if (result.rows.empty()) throw std::runtime_error(result.name + " has no rows of data.");
  return result;
}

}  // namespace tabular
