#pragma once

// Which cells a function of ranges walks.

#include "calc/functions.hpp"
#include "calc/texts.hpp"

namespace calc {

/// Arguments whose cells are taken side by side: one list, all arrays, or a range and the one beside it.
struct operand_set {
  std::vector<const expression*> members{};
  /// The references among them and inside them that are walked. With none, each member is one value.
  std::vector<const expression*> ranges{};
  const expression* criterion = nullptr;
  /// Whether a member is one value, beside ranges.
  bool has_lone_value = false;
};

/// Of a call, in the order of its arguments.
std::vector<operand_set> operands_of(const expression& call);

/// Whether it is the same in every row.
bool is_invariant(const expression& node);

/// Whether it is a call of `&`.
bool is_joined(const expression& node);

/// Gives a new call's ranges the shapes that its function reads. Returns what is wrong with its arguments, or "".
std::string fit_arguments(expression& call, const text_pool& texts);

/// Returns how a whole formula uses a range in a way that is not supported, or "".
std::string check_ranges(const expression& formula);

}  // namespace calc
