#include "calc/anchors.hpp"

namespace calc {

using form = expression::form;

row_rule anchor_of(const reference& range) {
  return range.from.slope == 0 && (range.to.slope != 0 || range.from.offset <= range.to.offset) ? range.from : range.to;
}

row_rule span_of(const reference& range) {
  return anchor_of(range) == range.from ? range.to - range.from : range.from - range.to;
}

std::int64_t longest_span(const reference& range, row_span rows) {
  const row_rule span = range.to - range.from;
  return std::max(std::abs(span.at(rows.first)), std::abs(span.at(rows.last - 1))) + 1;
}

bool is_anchored(const operand_set& operands) {
  const std::function<bool(const expression&)> is_steady = [&](const expression& node) {
    if (std::ranges::find(operands.ranges, &node) == operands.ranges.end())
      return node.is == form::call && node.callee->takes == reads::values
                 ? std::ranges::all_of(node.arguments, is_steady)
                 : is_invariant(node);
    const reference& first = operands.ranges[0]->target;
    return !node.is_window() && anchor_of(node.target).slope == 0 && span_of(node.target) == span_of(first) &&
           node.target.width == first.width;
  };
  return !operands.ranges.empty() && !operands.has_lone_value &&
         std::ranges::all_of(operands.criteria, [](const expression* given) { return is_invariant(*given); }) &&
         std::ranges::all_of(operands.members, [&](const expression* member) { return is_steady(*member); });
}

void add_to_signature(std::vector<std::int64_t>& words, const expression& part, const operand_set& operands) {
  const auto number_of = [](const void* pointer) { return reinterpret_cast<std::intptr_t>(pointer); };
  part.for_each([&](const expression& node) {
    const reference& target = node.target;
    const bool is_walked = std::ranges::find(operands.ranges, &node) != operands.ranges.end();
    words.insert(words.end(),
                 {static_cast<std::int64_t>(node.is), node.constant, number_of(node.callee), std::ssize(node.arguments),
                  static_cast<std::int64_t>(target.sheet), number_of(target.written), target.column, target.width,
                  anchor_of(target).offset, is_walked ? 0 : span_of(target).offset});
  });
}

std::vector<std::int64_t> signature_of(const function& callee, const operand_set& operands) {
  std::vector<std::int64_t> words{reinterpret_cast<std::intptr_t>(&callee), std::ssize(operands.members)};
  for (const expression* member : operands.members) add_to_signature(words, *member, operands);
  for (const expression* given : operands.criteria) add_to_signature(words, *given, operands);
  return words;
}

}  // namespace calc
