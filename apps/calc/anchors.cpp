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
    return anchor_of(node.target).slope == 0 && span_of(node.target) == span_of(first) &&
           node.target.width == first.width;
  };
  return !operands.ranges.empty() && !operands.has_lone_value &&
         (operands.criterion == nullptr || is_invariant(*operands.criterion)) &&
         std::ranges::all_of(operands.members, [&](const expression* member) { return is_steady(*member); });
}

std::vector<std::int64_t> signature_of(const function& callee, const operand_set& operands) {
  const auto number_of = [](const void* pointer) { return reinterpret_cast<std::intptr_t>(pointer); };
  std::vector<std::int64_t> words{number_of(&callee), std::ssize(operands.members)};
  const auto add = [&](const expression& node) {
    const reference& target = node.target;
    const bool is_walked = std::ranges::find(operands.ranges, &node) != operands.ranges.end();
    words.insert(words.end(), {static_cast<std::int64_t>(node.is), node.constant, number_of(node.callee),
                               std::ssize(node.arguments), static_cast<std::int64_t>(target.sheet), target.column,
                               target.width, anchor_of(target).offset, is_walked ? 0 : span_of(target).offset});
  };
  for (const expression* member : operands.members) member->for_each(add);
  if (operands.criterion != nullptr) operands.criterion->for_each(add);
  return words;
}

}  // namespace calc
