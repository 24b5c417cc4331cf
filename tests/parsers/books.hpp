#pragma once

#include "calc/compare.hpp"
#include "calc/csv.hpp"
#include "calc/evaluate.hpp"
#include "calc/workbook.hpp"

namespace fuzzing {

/// Does all that `yoke calc` can do with a book, unless it is so large that this would rightly be slow.
inline void compute_and_write(calc::book& book, const tabular::grid* table = nullptr) {
  constexpr std::int64_t most_cells = 5000;
  std::int64_t cells = 0;
  for (const calc::sheet& each : book.sheets)
    cells += each.height * std::max<std::int64_t>(std::ssize(each.columns), 1);
  if (cells > most_cells) return;
  const calc::refusals refused = calc::evaluate(book, {.skips_refused = true});
  if (refused.cells > 0) throw std::runtime_error(refused.message());
  if (!book.groups.empty() && !book.groups[0].saved.empty()) calc::compare_with_saved(book);
  const files::sink nowhere = [](std::string_view /*part*/) {};
  calc::write_csv(book, book.main_sheet(), nowhere, table);
  calc::write_plain_csv(book, book.main_sheet(), nowhere);
  calc::write_xlsx(book, std::nullopt, nowhere);
}

}  // namespace fuzzing
