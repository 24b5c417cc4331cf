#include "calc/book.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "calc/iso_dates.hpp"
#include "tabular/numbers.hpp"

namespace calc {

void column::note(kinds found, row_span rows) {
  for (kinds kind = 1; row_span & known : seen) {
    if ((found & kind) != 0)
      known = known.size() == 0 ? rows : row_span{std::min(known.first, rows.first), std::max(known.last, rows.last)};
    kind *= 2;
  }
}

kinds column::kinds_in(row_span rows) const {
  kinds found = rows.last > std::ssize(cells) ? may_be::empty : 0;
  for (kinds kind = 1; const row_span& known : seen) {
    if (known.meets(rows)) found |= kind;
    kind *= 2;
  }
  return found;
}

std::span<const format_run> column::formats_in(row_span rows) const {
  const auto after = std::ranges::upper_bound(formats, rows.first, {}, &format_run::first_row);
  return {after == formats.begin() ? after : after - 1,
          std::ranges::lower_bound(formats, rows.last, {}, &format_run::first_row)};
}

cell sheet::at(std::int64_t column, std::int64_t row) const {
  const std::span<cell> cells =
      column < std::ssize(columns) ? columns[static_cast<std::size_t>(column)].cells : std::span<cell>();
  return row < std::ssize(cells) ? cells[static_cast<std::size_t>(row)] : empty;
}

std::optional<std::size_t> book::sheet_named(std::string_view name) const {
  const auto found =
      std::ranges::find_if(sheets, [&](const sheet& each) { return tabular::equal_but_for_case(each.name, name); });
  return found == sheets.end() ? std::nullopt : std::optional(static_cast<std::size_t>(found - sheets.begin()));
}

std::size_t book::find_sheet(const std::string& wanted) const {
  std::vector<std::string_view> all;
  std::optional<std::size_t> found = sheet_named(wanted);
  for (const sheet& each : sheets) {
    if (!found && wanted == std::to_string(all.size() + 1)) found = all.size();
    all.emplace_back(each.name);
  }
  if (!found)
    throw std::runtime_error(
        fmt::format("there is no sheet {:?}. The workbook has {:?}.", wanted, fmt::join(all, ", ")));
  return *found;
}

std::size_t book::main_sheet() const {
  const auto worth = [](const sheet& each) { return std::pair(each.height > 0, !each.is_hidden); };
  return static_cast<std::size_t>(std::ranges::max_element(sheets, {}, worth) - sheets.begin());
}

std::string book::describe(std::size_t sheet, std::int64_t column, std::int64_t row) const {
  return (sheets.size() > 1 ? sheets[sheet].name + '!' : "") + cell_name(column, row);
}

std::string book::describe(const group& part) const {
  const std::string first = describe(part.sheet, part.column, part.rows.first);
  return part.rows.size() == 1 ? first : first + ':' + cell_name(part.column, part.rows.last - 1);
}

format_id book::format_at(std::size_t sheet, std::int64_t column, std::int64_t row) const {
  const calc::column& within = sheets[sheet].columns[static_cast<std::size_t>(column)];
  const std::span<const format_run> runs = within.formats_in({row, row + 1});
  if (runs.empty()) return general_format;
  if (runs[0].format != inferred_format) return runs[0].format;
  return groups[groups_in(within, {row, row + 1})[0]].inferred.value_or(general_format);
}

std::optional<tabular::value> book::value_spelled_by(std::string_view text) const {
  std::optional<tabular::value> found = typed_value(text, notation);
  if (!found || (found->kind != tabular::value_kind::date && found->kind != tabular::value_kind::date_time))
    return found;
  // Excel has no dates before its day 0.
  found->number -= follows_excel && found->number < first_common_day ? day_zero + 1 : day_zero;
  return follows_excel && found->number < 0 ? std::nullopt : found;
}

cell book::truth(bool holds) const {
  if (follows_excel) return holds ? true_cell : false_cell;
  return number_cell(holds ? 1 : 0);
}

std::span<cell> book::cells_of(const group& part) const {
  return sheets[part.sheet].columns[static_cast<std::size_t>(part.column)].cells.subspan(
      static_cast<std::size_t>(part.rows.first), static_cast<std::size_t>(part.rows.size()));
}

std::span<const column> book::columns_of(std::size_t sheet, std::int64_t first, std::int64_t count) const {
  const std::vector<column>& all = sheets[sheet].columns;
  return {all.begin() + std::min(first, std::ssize(all)), all.begin() + std::min(first + count, std::ssize(all))};
}

std::span<const std::size_t> book::groups_in(const column& of, row_span rows) const {
  return {std::ranges::partition_point(of.groups, [&](std::size_t k) { return groups[k].rows.last <= rows.first; }),
          std::ranges::partition_point(of.groups, [&](std::size_t k) { return groups[k].rows.first < rows.last; })};
}

void book_builder::begin_sheet(std::string name) {
  constexpr std::size_t most_sheets = 10'000;
  if (sheets_.size() == most_sheets)
    throw std::runtime_error(fmt::format("there are over {} sheets, which is the limit", most_sheets));
  if (!sheets_.empty()) earlier_cells_ += std::ssize(sheets_.back()) * book_.sheets.back().height;
  book_.sheets.push_back({std::move(name)});
  sheets_.emplace_back();
  arrays_.clear();
}

void book_builder::extend(std::int64_t columns, std::int64_t rows) {
  sheet& current = book_.sheets.back();
  if (columns <= std::ssize(sheets_.back()) && rows <= current.height) return;
  columns = std::max(columns, std::ssize(sheets_.back()));
  rows = std::max(rows, current.height);
  if (columns > most_columns || rows > most_rows || earlier_cells_ + columns * rows > most_cells) {
    throw std::runtime_error(fmt::format(
        "a sheet reaches {} columns and {} rows. The limits are {} columns, {} rows, and {} cells in all sheets",
        columns, rows, most_columns, most_rows, most_cells));
  }
  sheets_.back().resize(static_cast<std::size_t>(columns));
  current.height = rows;
}

book_builder::open_column& book_builder::open_at(std::int64_t column, std::int64_t row) {
  extend(column + 1, row + 1);
  open_column& open = sheets_.back()[static_cast<std::size_t>(column)];
  if (row < std::ssize(open.cells))
    throw std::runtime_error(fmt::format("cell {} comes twice, or out of order", cell_name(column, row)));
  if (open.cells.empty()) open.cells.reserve(static_cast<std::size_t>(book_.sheets.back().height));
  open.cells.resize(static_cast<std::size_t>(row), empty);
  return open;
}

void book_builder::open_column::set_format(std::int64_t row, format_id format) {
  if (formats.empty() || formats.back().format != format) formats.push_back({static_cast<std::int32_t>(row), format});
}

void book_builder::set(std::int64_t column, std::int64_t row, cell value, format_id format) {
  if (value == empty) return;
  if (book_.rounds_as_shown && is_number(value)) {
    const std::optional<shown_precision>& precision = book_.formats[format].precision;
    // As a formula, it is refused along with the others of its format.
    if (!precision && !takes_saved_results())
      return set_formula(column, row, fmt::format("={}", number_in(value)), empty, format);
    if (precision) value = number_cell(precision->applied_to(number_in(value)));
  }
  open_column& open = open_at(column, row);
  open.cells.push_back(value);
  if (is_number(value)) open.set_format(row, format);
}

void book_builder::add_array(std::int64_t column, std::int64_t width, row_span rows) {
  const std::int64_t end = std::min(column + width, most_columns);
  if (end > std::ssize(arrays_)) arrays_.resize(static_cast<std::size_t>(end));
  for (; column < end; ++column)
    arrays_[static_cast<std::size_t>(column)] = {rows.last, width == 1 && rows.size() == 1};
}

void book_builder::fill_down(std::int64_t column, row_span rows, std::string_view formula, format_id format) {
  if (++groups_ > most_groups)
    throw std::runtime_error(fmt::format("there are over {} different formulas, which is the limit", most_groups));
  extend(column + 1, rows.last);
  open_column& open = open_at(column, rows.first);
  open.cells.resize(static_cast<std::size_t>(rows.last));
  open.set_format(rows.first, format);
  open.groups.push_back({sheets_.size() - 1, column, rows, std::string(formula)});
}

void book_builder::set_formula(std::int64_t column, std::int64_t row, std::string_view formula, cell saved,
                               format_id format) {
  // A result of the clock or of chance cannot be verified, but what follows from the saved one can.
  const bool is_taken = takes_saved_results() || (saved_ == saved_results::kept && is_volatile(formula));
  if (is_taken && saved != empty) return set(column, row, saved, format);
  const bool is_array = is_in_array(column, row);
  const bool is_refused = is_array && (formula.size() < 2 || !arrays_[static_cast<std::size_t>(column)].is_one_cell);
  const std::string_view refusal =
      is_refused ? "array formulas of several cells and data tables are not supported" : "";
  open_column& open = open_at(column, row);
  group* above = open.groups.empty() || open.groups.back().rows.last != row ? nullptr : &open.groups.back();
  if (above != nullptr && book_.rounds_as_shown && open.formats.back().format != format) above = nullptr;
  if (above != nullptr && above->is_array == is_array && above->refusal == refusal &&
      copied(above->formula, above->rows.size()) == formula) {
    ++above->rows.last;
    open.cells.push_back(0);
    open.set_format(row, format);
  } else {
    fill_down(column, {row, row + 1}, formula, format);
    open.groups.back().refusal = refusal;
    open.groups.back().is_array = is_array;
  }
  if (saved_ == saved_results::kept) open.groups.back().saved.push_back(saved);
}

book book_builder::finish() && {
  std::size_t total = 0;
  for (const std::vector<open_column>& columns : sheets_) {
    for (const open_column& open : columns) total += open.cells.size();
  }
  // Left untouched until it is filled, while the columns are freed one by one.
  book_.memory.reset(new cell[total], [](const cell* cells) { delete[] cells; });
  cell* next = book_.memory.get();
  for (std::size_t number = 0; number < sheets_.size(); ++number) {
    for (open_column& moved : sheets_[number]) {
      open_column open = std::move(moved);
      column& closed = book_.sheets[number].columns.emplace_back();
      closed.cells = {next, open.cells.size()};
      closed.formats = std::move(open.formats);
      next = std::ranges::copy(open.cells, next).out;
      for (std::int64_t row = 0; const cell each : closed.cells) {
        if (!is_number(each)) closed.note(kind_of(each), {row, row + 1});
        ++row;
      }
      for (group& each : open.groups) {
        closed.groups.push_back(book_.groups.size());
        book_.groups.push_back(std::move(each));
      }
    }
  }
  return std::move(book_);
}

}  // namespace calc
