#include "calc/book.hpp"

#include <fmt/format.h>

#include <algorithm>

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

std::string book::describe(std::size_t sheet, std::int64_t column, std::int64_t row) const {
  return (sheets.size() > 1 ? sheets[sheet].name + '!' : "") + cell_name(column, row);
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

void book_builder::set(std::int64_t column, std::int64_t row, cell value) {
  if (value != empty) open_at(column, row).cells.push_back(value);
}

void book_builder::fill_down(std::int64_t column, row_span rows, std::string_view formula) {
  if (++groups_ > most_groups)
    throw std::runtime_error(fmt::format("there are over {} different formulas, which is the limit", most_groups));
  extend(column + 1, rows.last);
  open_column& open = open_at(column, rows.first);
  open.cells.resize(static_cast<std::size_t>(rows.last));
  open.groups.push_back({sheets_.size() - 1, column, rows, std::string(formula)});
}

void book_builder::set_formula(std::int64_t column, std::int64_t row, std::string_view formula, cell saved,
                               std::string_view refusal) {
  open_column& open = open_at(column, row);
  group* above = open.groups.empty() || open.groups.back().rows.last != row ? nullptr : &open.groups.back();
  if (above != nullptr && above->refusal == refusal && copied(above->formula, above->rows.size()) == formula) {
    ++above->rows.last;
    open.cells.push_back(0);
  } else {
    fill_down(column, {row, row + 1}, formula);
    open.groups.back().refusal = refusal;
  }
  if (keeps_saved_) open.groups.back().saved.push_back(saved);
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
