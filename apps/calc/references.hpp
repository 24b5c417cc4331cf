#pragma once

// The cells that references cover, and the references that formulas make out of others.

#include "calc/book.hpp"
#include "calc/expression.hpp"

namespace calc {

/// To a new array of those cells, which are given row by row.
reference written_reference(book& within, std::span<const cell> cells, std::int64_t width);

/// As many of its columns as have cells.
std::span<const column> columns_in(const book& within, const reference& range);
/// The row from which on all its columns are empty.
std::int64_t data_height(const book& within, const reference& range);

/// The references whose cells a formula reads.
std::vector<const reference*> references_in(const expression& formula);

/// The number that an argument plainly is, such as 2, -1 or FALSE(). One that was left out is 0.
std::optional<double> plain_number(const expression& node);

/// Its upper end, if the same end is so in all of a formula's `rows`.
std::optional<row_rule> top_of(const reference& range, row_span rows);
/// Whether it has one row wherever the formula is.
inline bool is_one_row(const reference& range) { return range.from == range.to; }

/// What `INDEX(table, row, column)` is in a formula with those rows: a reference if that can be told now, a window if
/// it asks for a whole row or column, and otherwise the call.
expression part_of(expression table, expression row, std::optional<expression> column, row_span rows);

/// A reference as a range, and a call of INDEX as a window. Anything else stays as it is.
expression as_range(expression node);

/// `first:last`, of two ranges on one sheet.
expression range_between(expression first, expression last, row_span rows);

}  // namespace calc
