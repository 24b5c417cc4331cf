#pragma once

#include "calc/book.hpp"

namespace calc {

struct comparison {
  static constexpr std::size_t most_listed = 100;

  struct mismatch {
    std::string place;
    cell saved;
    cell computed;
  };

  std::int64_t compared = 0;
  std::int64_t unsaved = 0;  ///< Formulas for which the file had no result.
  std::int64_t differing = 0;
  std::vector<mismatch> first_differing{};
};

/// Compares the computed formulas of that sheet, or of all, with the results that were saved. Numbers may differ by
/// 1e-9 times their size, or by 1e-9 if that is more. An error of Calc's own also equals what Excel gives for it, and
/// the #VALUE! that Calc saves for it. Cells that were not computed are left out.
comparison compare_with_saved(const book& computed, std::optional<std::size_t> sheet = {});

}  // namespace calc
