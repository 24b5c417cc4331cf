#include "calc/operands.hpp"

namespace calc {
namespace {

using form = expression::form;

/// What a part of a formula is taken as.
enum class use : std::uint8_t { value, list, array };

/// Whether an argument that is no single value is worked out cell by cell.
bool is_array_of(const expression& call, std::size_t k) {
  return call.callee->takes == reads::arrays || call.callee->takes == reads::searches ||
         is_call_of(call.arguments[k], "{}");
}

/// In an array, a function is worked out for each cell of the ranges that it is given in place of values.
void collect_ranges(const expression& node, std::vector<const expression*>& into) {
  if (node.is == form::range) return into.push_back(&node);
  for (std::size_t k = 0; k < node.arguments.size(); ++k) {
    if (is_value_of(node, k)) collect_ranges(node.arguments[k], into);
  }
}

bool operands_depend_on_row(const expression& call, bool walks_ranges);

/// A range that is not walked stands for its cell in the formula's own row. So may what INDEX gives.
bool depends_on_row(const expression& node, bool walks_ranges) {
  if (node.is == form::range && !walks_ranges) return true;
  if (node.is_window()) {
    return std::ranges::any_of(node.arguments, [](const expression& part) {
      return part.is_reference() ? depends_on_row(part, true) : operands_depend_on_row(part, false);
    });
  }
  if (node.is_reference()) return !node.target.is_fixed();
  return is_call_of(node, "INDEX") || operands_depend_on_row(node, walks_ranges);
}

bool operands_depend_on_row(const expression& call, bool walks_ranges) {
  for (std::size_t k = 0; k < call.arguments.size(); ++k) {
    const expression& argument = call.arguments[k];
    if (depends_on_row(argument, is_value_of(call, k) ? walks_ranges : argument.is_reference() || is_array_of(call, k)))
      return true;
  }
  return false;
}

/// Whether a range has several columns, whatever the cells hold.
bool is_wide(const expression& range) {
  const bool picks_column = range.arguments.size() == 1 && plain_number(range.arguments[0].arguments.back()) != 0;
  return range.target.width > 1 && !picks_column;
}

std::string check_use(const expression& node, use as, bool is_array_formula) {
  if (is_array_formula && as != use::array && node.is == form::range)
    return "in an array formula, a range that stands where one value is needed is not supported";
  if (as != use::array && (is_call_of(node, "{}") || (node.is == form::range && node.target.written != nullptr)))
    return "an array stands where one value is needed";
  if (node.is == form::range && as == use::list) return "choosing between ranges in this way is not supported";
  if (node.is == form::range && as == use::value && node.target.is_read && is_wide(node))
    return "a range of several columns stands where one value is needed";
  const bool passes_first = is_call_of(node, "IFERROR") || is_call_of(node, "IFNA");
  const bool chooses = passes_first || is_call_of(node, "IF") || is_call_of(node, "CHOOSE") ||
                       is_call_of(node, "IFS") || is_call_of(node, "SWITCH");
  for (std::size_t k = 0; k < node.arguments.size(); ++k) {
    const expression& argument = node.arguments[k];
    const bool is_chosen = chooses && (passes_first || k > 0);
    use its = as == use::list && !is_chosen ? use::value : as;
    if (node.is_window()) {
      its = argument.is_reference() ? use::array : use::value;
    } else if (!is_value_of(node, k)) {
      its = argument.is_reference() || is_array_of(node, k) ? use::array : use::list;
      if (as == use::array && its == use::list && !ranges_in(argument).empty())
        return "inside an array, a function of ranges cannot be given another array";
    }
    if (std::string fault = check_use(argument, its, is_array_formula); !fault.empty()) return fault;
  }
  return "";
}

}  // namespace

bool is_value_of(const expression& call, std::size_t k) {
  const function& callee = *call.callee;
  if (callee.takes == reads::matches) return k % 2 == 1;
  return callee.takes == reads::values || k < callee.first_range || k > callee.last_range;
}

std::vector<const expression*> ranges_in(const expression& node) {
  std::vector<const expression*> ranges;
  collect_ranges(node, ranges);
  return ranges;
}

std::vector<operand_set> operands_of(const expression& call) {
  const reads takes = call.callee->takes;
  std::vector<operand_set> sets;
  for (std::size_t k = 0; k < call.arguments.size() && takes != reads::values; ++k) {
    const expression& argument = call.arguments[k];
    if (is_value_of(call, k)) {
      if (takes == reads::matches) sets.back().criteria.push_back(&argument);
      continue;
    }
    if (sets.empty() || (takes != reads::arrays && takes != reads::matches)) sets.emplace_back();
    operand_set& set = sets.back();
    set.members.push_back(&argument);
    const std::size_t known = set.ranges.size();
    if (argument.is == form::range || is_array_of(call, k)) collect_ranges(argument, set.ranges);
    set.has_lone_value = set.has_lone_value || set.ranges.size() == known;
  }
  if (takes == reads::matches) sets[0].may_take_part = call.callee->most == 3;
  if (takes == reads::searches) sets[0].criteria.push_back(call.arguments.data());
  return sets;
}

bool is_invariant(const expression& node) { return !depends_on_row(node, false); }

bool is_joined(const expression& node) { return is_call_of(node, "&"); }

bool is_composed(const expression& node) { return is_joined(node) && node.arguments.size() == 3; }

const expression& operand_of_criterion(const expression& criterion) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a criterion is a part of its formula.
  return is_joined(criterion) ? criterion.arguments[1] : criterion;
}

std::string check_ranges(const expression& formula, bool is_array_formula) {
  return check_use(formula, use::value, is_array_formula);
}

}  // namespace calc
