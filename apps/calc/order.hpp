#pragma once

// The order in which formulas are computed.

#include <yoke/structs.hpp>

#include "calc/parser.hpp"

namespace calc {

/// Groups that are computed together, after those that they depend on.
struct stage {
  std::vector<std::size_t> groups;  ///< Rising.
  /// Whether their cells depend on each other. If not, there is one group, whose rows can run at once.
  bool is_serial = false;
};

struct plan {
  /// Runs parallel to the book's groups, and has those that are needed.
  std::vector<std::optional<expression>> formulas;
  std::vector<stage> stages;
  /// The groups that cannot be computed. Of each stage, it has all or none.
  std::map<std::size_t, formula_error> refused{};
};

/// Parses the groups of that sheet or of all, and those that they depend on.
plan make_plan(book& within, std::optional<std::size_t> sheet);

/// One cell of a stage.
struct step {
  std::int32_t member;  ///< The position of its group in the stage.
  std::int32_t row;
};
YOKE_STRUCT(step, member, row);

/// A serial stage's cells, each after those that it refers to. Throws a `formula_error` that names a cycle.
std::vector<step> order_cells(const book& within, const plan& whole, const stage& serial);

}  // namespace calc
