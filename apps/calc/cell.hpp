#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace calc {

/// What a cell holds: the bits of a finite double, or else a *tag*, which as a double would be a NaN. Kernels load and
/// store cells as integers, so no device can alter a tag.
using cell = std::int64_t;

/// Tags, in rising order. The low bits of the last two are a text's number and an error's.
inline constexpr cell empty = cell{0x7FF9} << 48;
/// Only a book that follows Excel has these two. In any other, TRUE and FALSE are the numbers 1 and 0.
inline constexpr cell false_cell = empty + 1;
inline constexpr cell true_cell = empty + 2;
inline constexpr cell first_text = cell{0x7FFA} << 48;
inline constexpr cell first_error = cell{0x7FFB} << 48;

namespace error {
inline constexpr cell null = first_error;
inline constexpr cell division_by_zero = first_error + 1;
inline constexpr cell wrong_type = first_error + 2;
inline constexpr cell reference = first_error + 3;
inline constexpr cell name = first_error + 4;
inline constexpr cell number = first_error + 5;
inline constexpr cell not_available = first_error + 6;
/// These two are Calc's own.
inline constexpr cell invalid_argument = first_error + 7;
inline constexpr cell parameter_list = first_error + 8;
/// An error's number is below this.
inline constexpr std::int64_t count = 16;
}  // namespace error

constexpr bool is_number(cell c) { return c < empty; }
constexpr bool is_truth(cell c) { return c == false_cell || c == true_cell; }
constexpr bool is_text(cell c) { return c >= first_text && c < first_error; }
constexpr bool is_error(cell c) { return c >= first_error; }

/// #NUM! unless it is finite.
cell number_cell(double number);
/// There is no -0.
constexpr double number_in(cell c) { return std::bit_cast<double>(c) + 0.0; }

/// As Calc shows it, such as `#DIV/0!` or `Err:502`.
std::string_view name_of_error(cell c);
/// In any letter case.
std::optional<cell> error_named(std::string_view name);
/// The error that an .xlsx file holds for it.
constexpr cell in_xlsx(cell c) {
  if (c == error::invalid_argument) return error::number;
  return c > error::invalid_argument ? error::wrong_type : c;
}

/// What some cells may hold besides numbers, so that a kernel checks for nothing else.
using kinds = unsigned;
namespace may_be {
inline constexpr kinds empty = 1;
inline constexpr kinds text = 2;
inline constexpr kinds error = 4;
inline constexpr kinds truth = 8;
inline constexpr kinds anything = empty | text | error | truth;
}  // namespace may_be

constexpr kinds kind_of(cell c) {
  if (is_number(c)) return 0;
  if (c == empty) return may_be::empty;
  if (is_truth(c)) return may_be::truth;
  return is_text(c) ? may_be::text : may_be::error;
}

}  // namespace calc
