#include "interpreter/race_detector.hpp"

namespace yoke::ir {

std::optional<race_detector::touch> race_detector::note(std::int64_t address, std::int64_t bytes, op code, bool repeats,
                                                        touch now) {
  const auto counts = [&](const touch& earlier) { return earlier.at != none && earlier.item >= first_item_; };
  const auto by_another = [&](const touch& earlier) { return counts(earlier) && earlier.item != now.item; };
  for (std::int64_t k = address / cell_bytes_; k < (address + bytes) / cell_bytes_; ++k) {
    cell& history = pages_[k / page_cells][static_cast<std::size_t>(k % page_cells)];
    if (by_another(history.writer) && !repeats) return history.writer;
    if (code != op::load && by_another(history.first_reader)) return history.first_reader;
    if (!is_atomic(code) && by_another(history.first_atomic)) return history.first_atomic;
    touch& record = code == op::store ? history.writer : code == op::load ? history.first_reader : history.first_atomic;
    if (!counts(record)) record = now;
  }
  return std::nullopt;
}

}  // namespace yoke::ir
