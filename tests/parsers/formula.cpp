// Formulas, and the tables beside them. An input is a line of flags, a line of formulas with | between them, and a
// table.

#include "books.hpp"
#include "fuzzing.hpp"

void fuzzing::try_input(std::string_view input) {
  const tabular::hints given = hints_from(take_until(input, '\n'));
  std::string_view line = take_until(input, '\n');
  allowing_refusal([&] {
    std::vector<calc::new_column> formulas;
    while (!line.empty()) formulas.emplace_back(take_until(line, '|'));
    const tabular::grid table = tabular::parse_grid("table", input, given, calc::most_rows, calc::most_columns);
    if (!given.has_header) calc::require_same_first_row(table, formulas);
    calc::book book = calc::read_table(table, formulas);
    compute_and_write(book, &table);
  });
}
