#pragma once

// Ranges with a fixed end, whose summaries can be shared between rows.

#include "calc/operands.hpp"

namespace calc {

/// A range's fixed end, or its top if both are.
row_rule anchor_of(const reference& range);
/// How far below that its other end is.
row_rule span_of(const reference& range);

/// The most rows that it covers in any of a formula's `rows`.
std::int64_t longest_span(const reference& range, row_span rows);

/// Whether the operands' summary changes from row to row only by the rows at one end.
bool is_anchored(const operand_set& operands);
/// Appends what tells a part of the operands from others, but for how far their anchored ranges reach.
void add_to_signature(std::vector<std::int64_t>& words, const expression& part, const operand_set& operands);
/// The same for anchored operands that have the same summaries, however far they reach.
std::vector<std::int64_t> signature_of(const function& callee, const operand_set& operands);

}  // namespace calc
