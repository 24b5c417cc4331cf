#include "command/calc.hpp"

#include <fmt/ranges.h>

#include <yoke/profile.hpp>

#include "calc/compare.hpp"
#include "calc/csv.hpp"
#include "calc/evaluate.hpp"
#include "calc/functions.hpp"
#include "calc/workbook.hpp"
#include "command/json_output.hpp"
#include "command/output_names.hpp"
#include "files/input.hpp"
#include "files/mapping.hpp"
#include "tabular/numbers.hpp"

namespace command {
namespace {

using nlohmann::ordered_json;

void print_bytes(std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stdout); }

/// The delimited text that an output's name asks for, or none for .xlsx. Throws for a format that cannot be written.
std::optional<calc::separated_by> delimited_form_of(const std::filesystem::path& output) {
  const std::string extension = format_of_output(output, {".csv", ".tsv", ".xlsx"});
  if (extension == ".xlsx") return std::nullopt;
  if (extension == ".tsv") return calc::separated_by::tabs;
  return extension == ".csv" ? calc::separated_by::no_tabs : calc::separated_by::any;
}

/// The input, as a book.
struct document {
  document(const calc_request& request, bool is_for_xlsx)
      : mapped(request.input), formulas(request.formulas.begin(), request.formulas.end()) {
    const yoke::scoped_timer timer("read cells");
    const std::string name = request.input.string();
    const std::string_view text = mapped.bytes().empty() ? bytes = files::read(request.input) : mapped.bytes();
    if (calc::is_workbook(text)) {
      if (!bytes.empty())
        throw std::runtime_error(name + " is a workbook, which must be a plain file, not a stream or gzip.");
      if (!formulas.empty())
        throw std::runtime_error(name +
                                 " is a workbook, which has its own formulas.\nWrite it as CSV to add more with -f.");
      book =
          calc::read_workbook(request.input, request.verify ? calc::saved_results::kept : calc::saved_results::dropped);
      return;
    }
    table = tabular::parse_grid(name, text, request.hints, calc::most_rows, calc::most_columns,
                                [this] { mapped.spare_memory(); });
    if (request.verify || request.sheet)
      throw std::runtime_error(name + " is not a workbook, so --verify and --sheet do not apply.");
    if (formulas.empty())
      throw std::runtime_error(name + " is not a workbook.\nGive it a formula, such as -f '=A1*2'.");
    if (!request.hints.has_header) calc::require_same_first_row(*table, formulas);
    for (const std::string& notice : table->notices) fmt::print(stderr, "yoke: {}\n", notice);
    book = calc::read_table(*table, formulas, is_for_xlsx);
  }

  files::mapping mapped;
  std::string bytes;
  std::vector<calc::new_column> formulas;
  std::optional<tabular::grid> table;
  calc::book book;
};

std::string dumped(const ordered_json& value) {
  return value.dump(-1, ' ', false, ordered_json::error_handler_t::replace);
}

ordered_json as_json(const calc::book& book, calc::cell content) {
  if (calc::is_number(content)) return calc::number_in(content);
  if (content == calc::empty) return nullptr;
  if (calc::is_truth(content)) return content == calc::true_cell ? 1 : 0;
  return calc::is_text(content) ? ordered_json(book.texts[content]) : ordered_json{{"error", book.error_name(content)}};
}

/// The values are printed as they are formatted, since a tree of them would take far more memory than the book.
void print_columns(const document& source, std::optional<std::size_t> sheet, const ordered_json& head) {
  const auto opened = [](const ordered_json& object, std::string_view list) {
    std::string text = dumped(object);
    text.pop_back();
    return fmt::format("{},\"{}\":[", text, list);
  };
  const auto close_list = [](std::string& text) { text.replace(text.size() - (text.back() == ',' ? 1 : 0), 1, "]}"); };
  const calc::book& book = source.book;
  std::string text = opened(head, "columns");
  for (std::size_t number = 0; number < book.groups.size(); ++number) {
    const calc::group& part = book.groups[number];
    if (sheet && part.sheet != sheet) continue;
    ordered_json about{
        {"formula", part.formula}, {"column", calc::column_name(part.column)}, {"first_row", part.rows.first + 1}};
    if (!source.table) about["sheet"] = book.sheets[part.sheet].name;
    if (source.table && !source.formulas[number].name.empty()) about["name"] = source.formulas[number].name;
    text += opened(about, "values");
    for (const calc::cell content : book.cells_of(part)) {
      if (text.size() > 1 << 16) {
        print_bytes(text);
        text.clear();
      }
      if (calc::is_number(content)) {
        calc::append_number(text, calc::number_in(content));
      } else {
        text += dumped(as_json(book, content));
      }
      text += ',';
    }
    close_list(text);
    text += ',';
  }
  close_list(text);
  print_bytes(text + '\n');
}

ordered_json describe(const calc::book& book, const calc::comparison& found, const calc::refusals& refused) {
  ordered_json causes = ordered_json::array();
  for (const calc::refusals::cause& each : refused.causes)
    causes.push_back({{"cause", each.text}, {"count", each.cells}, {"cells", each.places}});
  ordered_json listed = ordered_json::array();
  for (const auto& [place, saved, computed] : found.first_differing)
    listed.push_back({{"cell", place}, {"saved", as_json(book, saved)}, {"computed", as_json(book, computed)}});
  return {{"compared", found.compared},
          {"unsaved", found.unsaved},
          {"differing", found.differing},
          {"first_differing", listed},
          {"unsupported", refused.cells},
          {"dependent", refused.dependent_cells},
          {"causes", causes}};
}

void print_comparison(const calc::book& book, const calc::comparison& found) {
  const auto shown = [&](calc::cell content) {
    if (calc::is_number(content)) return fmt::format("{}", calc::number_in(content));
    if (calc::is_truth(content)) return std::string(content == calc::true_cell ? "TRUE" : "FALSE");
    return calc::is_error(content) ? std::string(book.error_name(content)) : dumped(as_json(book, content));
  };
  for (const auto& [place, saved, computed] : found.first_differing)
    fmt::print("{}: saved {}, computed {}\n", place, shown(saved), shown(computed));
  fmt::print("{} of {} saved results differ{}.\n", found.differing, found.compared,
             found.unsaved == 0 ? "" : fmt::format(", and {} formulas have none", found.unsaved));
}

}  // namespace

int run_calc(const calc_request& request) {
  const std::optional<calc::separated_by> delimited = delimited_form_of(request.output);
  if (!request.output.empty()) files::require_writable(request.output, {&request.input, 1});
  document source(request, !delimited);
  const calc::book& book = source.book;
  const std::optional<std::size_t> sheet =
      request.sheet ? std::optional(book.find_sheet(*request.sheet)) : std::nullopt;
  const bool reports = request.json || request.verify || request.show_kernel;
  const bool writes_csv = request.output.empty() ? !reports : delimited.has_value();
  const std::size_t csv_sheet = sheet.value_or(book.main_sheet());
  const auto filled = std::ranges::count_if(book.sheets, [](const calc::sheet& each) { return each.height > 0; });
  if (writes_csv && !sheet && filled > 1)
    fmt::print(stderr, "yoke: CSV holds one sheet, so only the first of {} is written, {:?}. Choose with --sheet.\n",
               filled, book.sheets[csv_sheet].name);

  ordered_json head{{"format_version", 1}};
  calc::evaluation settings{.sheet = writes_csv && !reports ? csv_sheet : sheet, .skips_refused = request.verify};
  if (request.show_kernel) {
    settings.show_kernel = [&](const std::string& title, const std::string& text) {
      if (request.json) {
        head["kernels"].push_back({{"for", title}, {"opencl_c", text}});
      } else {
        fmt::print("// {:?}\n{}\n", title, text);
      }
    };
  }
  const calc::refusals refused = calc::evaluate(source.book, settings);

  const yoke::scoped_timer timer("write cells");
  const auto produce = [&](const files::sink& put) {
    if (!delimited) return calc::write_xlsx(book, sheet, put);
    calc::write_csv(book, csv_sheet, put, source.table ? &*source.table : nullptr, *delimited);
  };
  if (!request.output.empty() && refused.cells == 0) {
    files::write_in_parts(request.output, produce);
  } else if (!reports) {
    produce(print_bytes);
  }
  const calc::comparison found = request.verify ? calc::compare_with_saved(book, sheet) : calc::comparison();
  if (request.verify && request.json) head["verification"] = describe(book, found, refused);
  if (request.verify && !request.json) print_comparison(book, found);
  if (request.json) print_columns(source, sheet, head);
  std::fflush(stdout);
  if (refused.cells > 0) throw std::runtime_error(refused.message());
  if (found.compared == 0 && found.unsaved > 0)
    throw std::runtime_error("the workbook holds no results to compare with.");
  return found.differing == 0 ? 0 : 1;
}

void print_functions() { fmt::print("{}\n", fmt::join(calc::function_names(), "\n")); }

}  // namespace command
