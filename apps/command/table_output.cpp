#include "command/table_output.hpp"

#include <fmt/format.h>

#include "calc/csv.hpp"
#include "calc/workbook.hpp"
#include "command/output_names.hpp"
#include "command/under_mpi.hpp"
#include "tabular/excerpt.hpp"

namespace command {

table_output::table_output(std::filesystem::path path, const tabular::source& file)
    : path_(std::move(path)), file_(file) {
  std::vector<std::string> writable{".csv", ".tsv", ".xlsx"};
  if (file.shape().form.is_arff) writable.emplace_back(".arff");
  format_ = format_of_output(path_, writable);
}

bool table_output::is_own_format() const {
  const tabular::dialect& form = file_.shape().form;
  if (format_ == ".xlsx" || file_.is_converted()) return false;
  if (format_ == ".tsv") return form.separator == '\t';
  return format_ != ".csv" || (!form.is_arff && form.separator != '\t' && form.separator != tabular::blanks);
}

std::string table_output::as_workbook(const std::string& csv) const {
  const tabular::sheet& shape = file_.shape();
  const tabular::hints known{.separator = ',',
                             .decimal = shape.form.decimal,
                             .dates = shape.spelling.usual_dates,
                             .has_header = !shape.names.empty()};
  const tabular::grid table = tabular::parse_grid(path_.string(), csv, known, calc::most_rows, calc::most_columns);
  std::string bytes;
  calc::write_xlsx(calc::read_table(table, {}), 0, [&](std::string_view more) { bytes += more; });
  return bytes;
}

// A part of a table may have too little left to guess its shape from.
void table_output::warn_of_misreading(std::string_view text, std::size_t width) const {
  const bool has_names = !file_.shape().names.empty();
  try {
    const tabular::sheet part = tabular::parse_sheet(path_.string(), text);
    if (part.width == width && part.names.empty() != has_names) return;
    fmt::print(stderr, "yoke: warning: {} will need {} and --separator to be read rightly.\n", path_.string(),
               has_names ? "--header" : "--no-header");
  } catch (const std::runtime_error& doubt) {
    fmt::print(stderr, "yoke: warning: it is written, but reading it back gives: {}\n", doubt.what());
  }
}

void table_output::write(const tabular::indices& rows, const tabular::indices& columns) const {
  const std::string text = !is_own_format() ? as_delimited(file_, rows, columns, format_ == ".tsv" ? '\t' : ',', true)
                           : columns.size() == file_.shape().width ? with_rows(file_, rows)
                                                                   : with_columns(file_, columns);
  if (format_ == ".xlsx") return write_once(path_, as_workbook(text));
  write_once(path_, text);
  warn_of_misreading(text, columns.size());
}

}  // namespace command
