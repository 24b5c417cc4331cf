#pragma once

// Some of a table's rows and columns, as a file. Positions count from 0 and rise.

#include "tabular/source.hpp"

namespace tabular {

/// Each gives the file with only those rows or columns, as they were typed. An IDX file gives CSV.
std::string with_rows(const source& file, std::span<const std::size_t> kept);
std::string with_columns(const source& file, std::span<const std::size_t> kept);

/// Whatever the file's format: the columns' names if they have any, and the rows. If it `is_guarded`, a spreadsheet
/// runs none of its fields.
std::string as_delimited(const source& file, std::span<const std::size_t> rows, std::span<const std::size_t> columns,
                         char separator = ',', bool is_guarded = false);

}  // namespace tabular
