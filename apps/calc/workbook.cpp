#include "calc/workbook.hpp"

#include <fmt/format.h>

#include <fstream>

#include "calc/csv.hpp"
#include "calc/evaluate.hpp"
#include "calc/workbooks/archive.hpp"
#include "tabular/records.hpp"

namespace calc {
namespace {

/// Of .xls files, and of .xlsx files with a password.
constexpr std::string_view compound_file = "\xD0\xCF\x11\xE0";

}  // namespace

bool is_workbook(std::string_view start) { return start.starts_with("PK\3\4") || start.starts_with(compound_file); }

void refuse_value(std::int64_t column, std::int64_t row, std::string_view text, std::string_view type) {
  throw std::runtime_error(
      fmt::format("cell {} holds {}, which is no {}", cell_name(column, row), tabular::shown(text), type));
}

book read_workbook(const std::filesystem::path& path, saved_results saved) {
  try {
    std::string start(compound_file.size(), '\0');
    if (!std::ifstream(path).read(start.data(), std::ssize(start)))
      throw std::runtime_error("it is missing, unreadable or empty");
    if (start == compound_file)
      throw std::runtime_error("it is an old .xls workbook, or has a password.\nSave it as plain .xlsx or .ods");
    const archive parts(path);
    book_builder builder(saved);
    if (parts.has("content.xml")) {
      read_ods(parts, builder);
    } else if (parts.has("_rels/.rels")) {
      read_xlsx(parts, builder);
    }
    if (builder.made().sheets.empty())
      throw std::runtime_error("it is a zip archive, but holds no .xlsx or .ods sheet");
    return std::move(builder).finish();
  } catch (const std::runtime_error& failure) {
    throw std::runtime_error(fmt::format("cannot read {}: {}.", path.string(), failure.what()));
  }
}

std::string sheet_as_csv(const std::filesystem::path& path, const std::optional<std::string>& sheet) {
  book whole = read_workbook(path, saved_results::replace_formulas);
  const std::size_t wanted = sheet ? whole.find_sheet(*sheet) : whole.main_sheet();
  if (!whole.groups.empty()) evaluate(whole, {wanted});
  std::string text;
  write_plain_csv(whole, wanted, [&](std::string_view part) { text += part; });
  return text;
}

}  // namespace calc
