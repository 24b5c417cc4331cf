#pragma once

// Workbooks, in and out.

#include <filesystem>

#include "calc/book.hpp"
#include "files/output.hpp"

namespace calc {

/// Whether a file that begins so is meant as a workbook, even of a kind that cannot be read.
bool is_workbook(std::string_view start);

/// Reads .xlsx or .ods, whatever the file's name. Formulas' cells are not computed yet. Throws a std::runtime_error
/// that names the file and the cause.
book read_workbook(const std::filesystem::path& path, saved_results saved = saved_results::dropped);

/// One sheet, by its name or its number from 1, or else the first that is visible and has cells; as comma-separated
/// UTF-8 with decimal points. Texts are always in quotes and as they are, dates and times are in ISO form, booleans are
/// TRUE and FALSE, and errors have their names. A formula is computed only if no result was saved for it.
std::string sheet_as_csv(const std::filesystem::path& path, const std::optional<std::string>& sheet);

/// Writes the values of one sheet or of all, with no formula. Throws std::runtime_error for more rows than .xlsx holds.
void write_xlsx(const book& from, std::optional<std::size_t> sheet, const files::sink& put);

class archive;
void read_xlsx(const archive& parts, book_builder& into);
void read_ods(const archive& parts, book_builder& into);

/// Throws a std::runtime_error for a cell whose value is not of its type.
[[noreturn]] void refuse_value(std::int64_t column, std::int64_t row, std::string_view text, std::string_view type);

}  // namespace calc
