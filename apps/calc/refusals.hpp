#pragma once

// The formulas that cannot be computed, and the cells that are lost with them.

#include "calc/order.hpp"

namespace calc {

struct refusals {
  static constexpr std::size_t most_causes = 100;
  static constexpr std::size_t most_places = 100;

  /// The cells that are refused for one reason.
  struct cause {
    std::string text;
    std::string first_message;  ///< That of the first, in full.
    std::int64_t cells = 0;
    std::vector<std::string> places{};  ///< Cells and ranges.
    std::int64_t cells_in_places = 0;
  };

  /// All of it, for the user.
  [[nodiscard]] std::string message() const;

  std::int64_t cells = 0;
  std::int64_t dependent_cells = 0;  ///< Those that could be computed, were it not for the others.
  std::vector<cause> causes{};       ///< By their first cells.
};

/// Empties the cells of the plan's refused groups, and each cell whose formula refers to an emptied one.
refusals withdraw_refused(book& within, const plan& whole);

}  // namespace calc
