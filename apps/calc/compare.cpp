#include "calc/compare.hpp"

#include <cmath>

namespace calc {
namespace {

bool agree(const text_pool& texts, cell saved, cell computed) {
  // Not every program that saves a workbook tells TRUE from 1.
  const auto plain = [](cell c) { return is_truth(c) ? number_cell(c == true_cell ? 1 : 0) : c; };
  saved = plain(saved);
  computed = plain(computed);
  if (kind_of(saved) != kind_of(computed)) return false;
  if (is_text(saved)) return texts[saved] == texts[computed];
  if (computed >= error::invalid_argument && saved == error::wrong_type) return true;
  if (is_error(saved)) return saved == computed || saved == in_xlsx(computed);
  return std::abs(number_in(saved) - number_in(computed)) <= 1e-9 * std::max(1.0, std::abs(number_in(saved)));
}

}  // namespace

comparison compare_with_saved(const book& computed, std::optional<std::size_t> sheet) {
  comparison found;
  for (const group& part : computed.groups) {
    if (sheet && part.sheet != sheet) continue;
    const std::span<const cell> results = computed.cells_of(part);
    for (std::size_t k = 0; k < results.size(); ++k) {
      if (results[k] == empty) continue;
      const cell saved = k < part.saved.size() ? part.saved[k] : empty;
      ++(saved == empty ? found.unsaved : found.compared);
      if (saved == empty || agree(computed.texts, saved, results[k]) ||
          found.differing++ >= std::int64_t{comparison::most_listed})
        continue;
      found.first_differing.push_back(
          {computed.describe(part.sheet, part.column, part.rows.first + static_cast<std::int64_t>(k)), saved,
           results[k]});
    }
  }
  return found;
}

}  // namespace calc
