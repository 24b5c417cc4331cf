#include "calc/references.hpp"

#include <cmath>

#include "calc/functions.hpp"

namespace calc {
namespace {

using form = expression::form;

bool is_above(row_rule a, row_rule b, row_span rows) {
  return (b - a).at(rows.first) >= 0 && (b - a).at(rows.last - 1) >= 0;
}

/// Of a whole number that follows from the formula's row alone, such as ROW()-1.
std::optional<row_rule> rule_of(const expression& node) {
  if (const std::optional<double> number = plain_number(node))
    return std::abs(*number) <= most_rows && *number == std::trunc(*number)
               ? std::optional(row_rule{static_cast<std::int64_t>(*number), 0})
               : std::nullopt;
  if (is_call_of(node, "ROW") && node.arguments[0].is == form::single)
    return node.arguments[0].target.from + row_rule{1, 0};
  if (!is_call_of(node, "+") && !is_call_of(node, "-")) return std::nullopt;
  const std::optional<row_rule> a = rule_of(node.arguments[0]);
  const std::optional<row_rule> b = rule_of(node.arguments[1]);
  if (!a || !b) return std::nullopt;
  return is_call_of(node, "+") ? *a + *b : *a - *b;
}

/// Narrows a plain table to the row and the column that are known now, and counts those from 1 again.
void narrow(reference& table, expression& row, expression& column, row_span rows) {
  const std::optional<row_rule> across = rule_of(column);
  if (across && across->slope == 0 && across->offset >= 1 && across->offset <= table.width) {
    table.column += across->offset - 1;
    table.width = 1;
    column = {.constant = number_cell(1)};
  }
  const std::optional<row_rule> top = top_of(table, rows);
  const std::optional<row_rule> down = rule_of(row);
  if (!top || !down) return;
  const row_rule taken = *top + *down - row_rule{1, 0};
  const row_rule bottom = *top == table.from ? table.to : table.from;
  if ((taken.slope != 0 && taken.slope != 1) || !is_above(*top, taken, rows) || !is_above(taken, bottom, rows)) return;
  table.from = table.to = taken;
  row = {.constant = number_cell(1)};
}

}  // namespace

reference written_reference(book& within, std::span<const cell> cells, std::int64_t width) {
  const std::int64_t height = std::ssize(cells) / width;
  const auto array = std::make_shared<written_array>();
  array->cells.reserve(cells.size());
  for (std::int64_t across = 0; across < width; ++across) {
    column& made = array->columns.emplace_back();
    for (std::int64_t row = 0; row < height; ++row) {
      array->cells.push_back(cells[static_cast<std::size_t>(row * width + across)]);
      made.note(kind_of(array->cells.back()), {row, row + 1});
    }
    made.cells = std::span(array->cells).last(static_cast<std::size_t>(height));
  }
  within.arrays.push_back(array);
  return {.width = width, .to = {height - 1, 0}, .written = array.get()};
}

std::span<const column> columns_in(const book& within, const reference& range) {
  if (range.written == nullptr) return within.columns_of(range.sheet, range.column, range.width);
  return std::span(range.written->columns)
      .subspan(static_cast<std::size_t>(range.column), static_cast<std::size_t>(range.width));
}

std::int64_t data_height(const book& within, const reference& range) {
  std::int64_t height = 0;
  for (const column& each : columns_in(within, range)) height = std::max(height, std::ssize(each.cells));
  return height;
}

std::vector<const reference*> references_in(const expression& formula) {
  std::vector<const reference*> found;
  formula.for_each([&](const expression& node) {
    if (node.is_reference() && node.target.is_read && node.target.written == nullptr) found.push_back(&node.target);
  });
  return found;
}

std::optional<double> plain_number(const expression& node) {
  if (node.is == form::constant && is_number(node.constant)) return number_in(node.constant);
  if (node.is == form::constant && node.constant < first_text) return node.constant == true_cell ? 1 : 0;
  if (is_call_of(node, "TRUE") || is_call_of(node, "FALSE")) return is_call_of(node, "TRUE") ? 1 : 0;
  if (is_call_of(node, "COLUMN") && node.arguments[0].is == form::single) return node.arguments[0].target.column + 1;
  if (is_call_of(node, "COLUMNS") && !node.arguments[0].is_window()) return node.arguments[0].target.width;
  const std::optional<double> negated = is_call_of(node, "-x") ? plain_number(node.arguments[0]) : std::nullopt;
  return negated ? std::optional(-*negated) : std::nullopt;
}

std::optional<row_rule> top_of(const reference& range, row_span rows) {
  if (is_above(range.from, range.to, rows)) return range.from;
  return is_above(range.to, range.from, rows) ? std::optional(range.to) : std::nullopt;
}

expression part_of(expression table, expression row, std::optional<expression> column, row_span rows) {
  const bool is_plain = !table.is_window();
  reference& target = table.target;
  if (is_plain && !column) {
    column.emplace();
    if (is_one_row(target)) std::swap(row, *column);
  }
  if (is_plain && column) narrow(target, row, *column, rows);
  const std::optional<double> down = plain_number(row);
  const std::optional<double> across = column ? plain_number(*column) : std::nullopt;
  const bool keeps_rows = down == 0 || (down == 1 && is_one_row(target));
  const bool keeps_columns = across == 0 || (across == 1 && target.width == 1);
  if (is_plain && keeps_rows && keeps_columns) {
    table.is = is_one_row(target) && target.width == 1 ? form::single : form::range;
    return table;
  }
  const bool is_whole = (down == 0 && !is_one_row(target)) || (across == 0 && target.width > 1);
  expression call{.is = form::call, .callee = function_named("INDEX")};
  call.arguments.push_back(std::move(table));
  call.arguments.push_back(std::move(row));
  if (column) call.arguments.push_back(std::move(*column));
  return is_whole ? as_range(std::move(call)) : call;
}

expression as_range(expression node) {
  if (node.is == form::single) node.is = form::range;
  if (!is_call_of(node, "INDEX")) return node;
  expression window{.is = form::range, .target = node.arguments[0].target};
  window.arguments.push_back(std::move(node));
  return window;
}

expression range_between(expression first, expression last, row_span rows) {
  const reference& a = first.target;
  const reference& b = last.target;
  expression both{.is = form::range, .target = {a.sheet, std::min(a.column, b.column)}};
  reference& hull = both.target;
  hull.width = std::max(a.column + a.width, b.column + b.width) - hull.column;
  if (!first.is_window() && !last.is_window() && is_one_row(a) && is_one_row(b)) {
    hull.from = a.from;
    hull.to = b.from;
    return both;
  }
  hull.from = hull.to = a.from;
  for (const row_rule end : {a.to, b.from, b.to}) {
    const row_span low = reference{.from = hull.from, .to = end}.reach(rows);
    const row_span high = reference{.from = hull.to, .to = end}.reach(rows);
    if (!is_above(hull.from, end, rows)) hull.from = is_above(end, hull.from, rows) ? end : row_rule{low.first, 0};
    if (!is_above(end, hull.to, rows)) hull.to = is_above(hull.to, end, rows) ? end : row_rule{high.last - 1, 0};
  }
  both.arguments.push_back(std::move(first));
  both.arguments.push_back(std::move(last));
  return both;
}

}  // namespace calc
