// The spreadsheet library behind C functions, for versus_calc_peers.py.

#include "calc/evaluate.hpp"

/// `numbers` holds one column after another, and the formula is filled down the next.
extern "C" calc::book* make_book(const double* numbers, std::int64_t columns, std::int64_t rows, const char* formula) {
  calc::book_builder builder;
  builder.begin_sheet("");
  for (std::int64_t k = 0; k < columns * rows; ++k) builder.set(k / rows, k % rows, calc::number_cell(numbers[k]));
  builder.fill_down(columns, {0, rows}, formula);
  return new calc::book(std::move(builder).finish());
}

extern "C" void free_book(calc::book* own) { delete own; }

/// Returns the results, in which an error reads as a NaN.
extern "C" const calc::cell* evaluate_book(calc::book* own) {
  calc::evaluate(*own);
  return own->cells_of(own->groups[0]).data();
}
