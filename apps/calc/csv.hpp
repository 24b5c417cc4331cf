#pragma once

// Delimited text, in and out.

#include "calc/book.hpp"
#include "files/output.hpp"
#include "tabular/grid.hpp"

namespace calc {

/// A formula to fill down, as it stands in the first data row.
struct new_column {
  /// From `=FORMULA` or `NAME=FORMULA`.
  explicit new_column(std::string_view given);

  std::string name;
  std::string formula;
};

/// Throws a std::runtime_error if the formulas seem to be written for another first row than the one that was guessed.
void require_same_first_row(const tabular::grid& table, std::span<const new_column> formulas);

/// One sheet: the table, and to its right a group for each formula. Under a header, each is headed by its name, or else
/// by its formula without the `=`. Throws if a formula uses a column whose values could be read in two ways.
/// Only .xlsx output needs the `exact_formats` in which values show as they were typed.
book read_table(const tabular::grid& table, std::span<const new_column> formulas, bool exact_formats = true);

enum class separated_by : std::uint8_t { any, tabs, no_tabs };

/// Writes a sheet's values. With the table that it was read from, that table's fields stay as they were typed, and its
/// byte order mark and dialect are kept, as far as `wanted` allows. A text that would be run as a formula gets
/// an apostrophe before it.
void write_csv(const book& from, std::size_t sheet, const files::sink& put, const tabular::grid* table = nullptr,
               separated_by wanted = separated_by::any);
/// For a program to read: each text is in quotes, and has no guard.
void write_plain_csv(const book& from, std::size_t sheet, const files::sink& put);

/// With fewer digits after its plus, a number is a signed one.
inline constexpr std::size_t shortest_phone_number = 7;

/// Appends a date, a time, TRUE, FALSE or a number with zeros before it. False if the format shows none of those, or
/// the number is none.
bool append_as_shown(std::string& to, const book& within, double number, const number_format& format);

/// Appends the shortest digits that give the number back.
void append_number(std::string& to, double number);

}  // namespace calc
