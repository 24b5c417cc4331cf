#include "calc/cell.hpp"

#include <array>
#include <cmath>

#include "tabular/numbers.hpp"

namespace calc {
namespace {

constexpr std::array<std::string_view, 9> error_names{"#NULL!", "#DIV/0!", "#VALUE!", "#REF!",  "#NAME?",
                                                      "#NUM!",  "#N/A",    "Err:502", "Err:504"};

}  // namespace

cell number_cell(double number) { return std::isfinite(number) ? std::bit_cast<cell>(number) : error::number; }

std::string_view name_of_error(cell c) { return error_names.at(static_cast<std::size_t>(c - first_error)); }

std::optional<cell> error_named(std::string_view name) {
  for (cell c = first_error; const std::string_view known : error_names) {
    if (tabular::equal_but_for_case(name, known)) return c;
    ++c;
  }
  return std::nullopt;
}

}  // namespace calc
