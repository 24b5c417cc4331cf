#pragma once

// Which cells a function of ranges walks.

#include "calc/functions.hpp"
#include "calc/references.hpp"

namespace calc {

/// Arguments whose cells are taken side by side: one list, all arrays, or the ranges of some criteria.
struct operand_set {
  /// Whether the last member is the one whose cells are taken where the others meet their criteria.
  [[nodiscard]] bool has_taken() const { return members.size() > criteria.size(); }

  std::vector<const expression*> members{};
  /// The references among them and inside them that are walked. With none, each member is one value.
  std::vector<const expression*> ranges{};
  /// For each of the first members, its criterion or the value that is sought in it.
  std::vector<const expression*> criteria{};
  /// Whether a member is one value, beside ranges.
  bool has_lone_value = false;
  /// Whether the taken range may be larger than the others, as that of SUMIF may.
  bool may_take_part = false;
};

/// Of a call, in the order of its arguments.
std::vector<operand_set> operands_of(const expression& call);

/// Whether the argument is a single value to its function.
bool is_value_of(const expression& call, std::size_t k);

/// Those for whose cells it is worked out, if it is an array.
std::vector<const expression*> ranges_in(const expression& node);

/// Whether it is the same in every row.
bool is_invariant(const expression& node);

/// Whether it is a call of `&`.
bool is_joined(const expression& node);
/// Whether it is one that has a cell between two texts, rather than any value after a relation.
bool is_composed(const expression& node);
/// The criterion, or that cell or value.
const expression& operand_of_criterion(const expression& criterion);

/// Returns how a whole formula uses a range in a way that is not supported, or "".
std::string check_ranges(const expression& formula, bool is_array_formula);

}  // namespace calc
