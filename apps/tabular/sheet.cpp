#include "tabular/sheet.hpp"

#include <fmt/format.h>

#include "tabular/arff.hpp"
#include "tabular/delimited.hpp"

namespace tabular {

std::string_view require_text(const std::string& name, std::string_view text) {
  const auto refuse = [&](std::string_view cause) { throw std::runtime_error(fmt::format("{} {}", name, cause)); };
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) refuse("is UTF-16 text.\nSave it as UTF-8.");
  if (text.starts_with("PK\3\4")) refuse("is a workbook or a zip archive.\nSave the table as CSV.");
  if (text.substr(0, 1 << 20).find('\0') != std::string_view::npos)
    refuse("is not text: it has zero bytes.\nSave the table as CSV in UTF-8.");
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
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

sheet parse_sheet(std::string name, std::string_view text, const hints& given, std::function<void()> spare_memory) {
  const std::string_view content = require_text(name, text);
  sheet result{.name = std::move(name),
               .text = text,
               .keeps_empty_rows = given.keeps_empty_rows,
               .spare_memory = std::move(spare_memory)};
  is_arff(content) ? read_arff(result, content) : read_delimited(result, content, given);
  if (result.rows.empty()) throw std::runtime_error(result.name + " has no rows of data.");
  return result;
}

}  // namespace tabular
