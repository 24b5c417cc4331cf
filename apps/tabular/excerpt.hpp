#pragma once

// Some of a table's rows and columns, as a file. Positions count from 0 and rise.

#include "tabular/source.hpp"

namespace tabular {

/// Each gives the file with only those rows or columns, as they were typed. An IDX file gives CSV.
std::string with_rows(const source& file, std::span<const std::size_t> kept);
std::string with_columns(const source& file, std::span<const std::size_t> kept);

/// A word as a field of delimited text. If it `is_guarded`, it has an apostrophe before it.
std::string as_field(std::string_view word, bool is_guarded);

/// Whatever the file's format: the columns' names if they have any, and the rows. A text for which `needs_guard`
/// holds is guarded.
std::string as_delimited(const source& file, std::span<const std::size_t> rows, std::span<const std::size_t> columns,
                         char separator = ',', bool (*needs_guard)(std::string_view) = nullptr);

}  // namespace tabular
