#include "calc/operands.hpp"

#include "calc/criteria.hpp"

namespace calc {
namespace {

using form = expression::form;

/// Whether the argument is a single value to its function.
bool is_value_of(const expression& call, std::size_t k) {
  const function& callee = *call.callee;
  return callee.takes == reads::values || k < callee.first_range || (callee.takes == reads::matches && k == 1);
}

/// In an array, a function of values is worked out for each cell of the ranges that it is given.
void collect_ranges(const expression& node, std::vector<const expression*>& into) {
  if (node.is == form::range) into.push_back(&node);
  for (std::size_t k = 0; k < node.arguments.size() && node.callee->takes == reads::values; ++k)
    collect_ranges(node.arguments[k], into);
}

/// A range that is not walked stands for its cell in the formula's own row.
bool depends_on_row(const expression& node, bool walks_ranges) {
  if (node.is_reference()) return !node.target.is_fixed() || (node.is == form::range && !walks_ranges);
  for (std::size_t k = 0; k < node.arguments.size(); ++k) {
    const expression& argument = node.arguments[k];
    const bool is_walked = is_value_of(node, k) ? walks_ranges && node.callee->takes == reads::values
                                                : argument.is_reference() || node.callee->takes == reads::arrays;
    if (depends_on_row(argument, is_walked)) return true;
  }
  return false;
}

std::string check_ranges(const expression& node, bool in_array) {
  if (node.is == form::range && !in_array && node.target.width > 1)
    return "a range of several columns stands where one value is needed";
  for (std::size_t k = 0; k < node.arguments.size(); ++k) {
    const expression& argument = node.arguments[k];
    const function& callee = *node.callee;
    const bool is_choice = (callee.names == "IF" && k > 0) || callee.names == "IFERROR" || callee.names == "IFNA";
    if (argument.is == form::range && is_choice && !in_array) return "choosing between ranges is not supported";
    if (argument.is_reference() && !is_value_of(node, k)) continue;
    if (in_array && callee.takes != reads::values && (callee.takes != reads::arrays || is_value_of(node, k))) {
      std::vector<const expression*> ranges;
      collect_ranges(argument, ranges);
      if (!ranges.empty()) return "inside an array, a function of ranges cannot be given another array";
    }
    const bool is_array =
        is_value_of(node, k) ? in_array && callee.takes == reads::values : callee.takes == reads::arrays;
    if (std::string fault = check_ranges(argument, is_array); !fault.empty()) return fault;
  }
  return "";
}

}  // namespace

std::vector<operand_set> operands_of(const expression& call) {
  const function& callee = *call.callee;
  std::vector<operand_set> sets;
  for (std::size_t k = callee.first_range; k < call.arguments.size() && callee.takes != reads::values; ++k) {
    const expression& argument = call.arguments[k];
    if (sets.empty() || callee.takes == reads::lists) sets.emplace_back();
    operand_set& set = sets.back();
    if (is_value_of(call, k)) {
      set.criterion = &argument;
      continue;
    }
    set.members.push_back(&argument);
    const std::size_t known = set.ranges.size();
    if (argument.is == form::range || callee.takes == reads::arrays) collect_ranges(argument, set.ranges);
    set.has_lone_value = set.has_lone_value || set.ranges.size() == known;
  }
  return sets;
}

bool is_invariant(const expression& node) { return !depends_on_row(node, false); }

bool is_joined(const expression& node) { return node.is == form::call && node.callee->body == nullptr; }

std::string fit_arguments(expression& call, const text_pool& texts) {
  std::vector<expression>& given = call.arguments;
  if (is_joined(call) && (!is_text(given[0].constant) || !relation_spelled_by(texts[given[0].constant])))
    return "joining texts with & is supported only in a criterion such as \">\"&A1";
  if (call.callee->takes != reads::matches) return "";
  if (std::ranges::count(given, error::reference, &expression::constant) > 0) {
    call = {.constant = error::reference};
    return "";
  }
  if (!given[0].is_reference() || (given.size() > 2 && !given[2].is_reference()))
    return "a criterion needs ranges of cells";
  if (given.size() < 3) return "";
  // Only the top left corner of the second range counts.
  const reference& tested = given[0].target;
  reference& taken = given[2].target;
  given[2].is = given[0].is;
  taken.width = tested.width;
  const row_rule span = tested.to - tested.from;
  if (taken.to - taken.from == span) return "";
  if (span.slope != 0) return "a range that grows or shrinks needs a second one that does so alike";
  if (taken.from.slope == taken.to.slope) taken.from.offset = std::min(taken.from.offset, taken.to.offset);
  taken.to = {taken.from.offset + std::abs(span.offset), taken.from.slope};
  return "";
}

std::string check_ranges(const expression& formula) { return check_ranges(formula, false); }

}  // namespace calc
