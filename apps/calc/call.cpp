// Calc stops at the first error that it computes. So of several, that of the leftmost computed argument wins; then that
// of the leftmost cell or text; and then the function's own.

#include "calc/tracer.hpp"

namespace calc {
namespace {

constexpr std::size_t of_cells = function::many;
constexpr std::size_t of_function = 2 * function::many;

/// A function of lists starts from the right, and stops at an error in a range.
std::size_t rank_of_cells(const expression& node, std::size_t k) {
  const auto is_range = [](const expression& argument) { return argument.is == expression::form::range; };
  const bool is_reversed = (node.callee->takes == reads::lists || node.callee->takes == reads::ranked) &&
                           std::ranges::any_of(node.arguments, is_range);
  return of_cells + (is_reversed ? node.arguments.size() - 1 - k : k);
}

/// Whether a text that it gives may be one that the formula spells out.
bool may_give_written_text(const expression& node) {
  bool found = false;
  node.for_each([&](const expression& part) { found = found || is_text(part.constant); });
  return found;
}

/// What Excel takes a text for that is written into a list. Logic takes only "TRUE" and "FALSE", and the rest only
/// numbers.
value written_text(const book& within, const function& callee, cell text) {
  const std::optional<tabular::value> read = within.value_spelled_by(within.texts[text]);
  const bool suits = read && (read->kind == tabular::value_kind::boolean) == callee.is_among("AND OR XOR");
  return value::constant(suits ? number_cell(read->number) : error::wrong_type);
}

/// Excel's statistics of pairs give #N/A for arrays of different shapes.
cell on_mismatch_in_excel(const function& callee) {
  if (callee.takes == reads::matches) return error::wrong_type;
  return callee.takes == reads::arrays && !callee.is_among("SUMPRODUCT") ? error::not_available : callee.on_mismatch;
}

}  // namespace

value call::any(std::size_t k) { return tracer_.trace(node_.arguments[k]); }

value call::checked(std::size_t k) {
  value given = any(k);
  pass_on_error(k, given);
  return given;
}

std::vector<operand_set> call::operands() const { return operands_of(node_); }

void call::pass_on(const i64& failure) { faults_.push_back({of_cells, failure != 0, failure}); }

void call::pass_on_error(std::size_t k, const value& argument, bool arises_here) {
  if ((argument.may & may_be::error) != 0)
    faults_.push_back({arises_here || node_.arguments[k].is_reference() ? rank_of_cells(node_, k) : k,
                       argument.is_error(), argument.tag});
}

f64 call::number(std::size_t k) {
  const value given = any(k);
  // Excel takes the text "TRUE" only for a condition or a switch, and a switch is the last argument of a function.
  const bool may_be_switch =
      k > 0 && k + 1 == count() && is_text(node_.arguments[k].constant) && !node_.callee->is_among("+ - * / ^");
  const value converted =
      tracer_.texts().as_number(given, !follows_excel() || may_be_switch || node_.callee->is_among("IF NOT"));
  const bool converts = (given.may & may_be::text) != 0;
  if (!converts || !node_.arguments[k].is_reference()) pass_on_error(k, given);
  if (converts) pass_on_error(k, converted, true);
  return converted.number;
}

std::optional<double> call::constant(std::size_t k) const {
  const cell content = node_.arguments[k].constant;
  if (is_truth(content)) return content == true_cell ? 1 : 0;
  return is_number(content) ? std::optional(number_in(content)) : std::nullopt;
}

bool call::follows_excel() const { return tracer_.source().follows_excel; }

f64 call::order() {
  const value a = any(0);
  const value b = any(1);
  pass_on_error(0, a);
  pass_on_error(1, b);
  f64 of_numbers = difference(a.number, b.number);
  const boolean has_truth = a.is_truth() || b.is_truth();
  if (((a.may | b.may) & may_be::truth) != 0) {
    // Beside TRUE or FALSE, an empty cell is FALSE.
    const auto level = [](const value& x) {
      return select(x.tag == true_cell, 2.0, select(x.tag == false_cell || x.is_empty(), 1.0, 0.0));
    };
    const f64 level_of_a = level(a);
    of_numbers = select(has_truth, level_of_a - level(b), of_numbers);
  }
  if (((a.may | b.may) & may_be::text) == 0) return of_numbers;
  // Beside a text, an empty cell is "".
  const bool may_need_ranks =
      (a.may & (may_be::text | may_be::empty)) != 0 && (b.may & (may_be::text | may_be::empty)) != 0;
  const auto rank = [&](const value& x) {
    return select(
        x.is_number(), -1.0,
        may_need_ranks ? yoke::cast<double>(tracer_.texts().rank(x, tracer_.source().rules.minds_case)) : f64(0.0));
  };
  const f64 rank_of_a = rank(a);
  const f64 of_texts = rank_of_a - rank(b);
  return select((a.is_text() || b.is_text()) && !has_truth, of_texts, of_numbers);
}

fold::state call::folded(std::optional<std::size_t> only) {
  const function& callee = *node_.callee;
  const fold& rule = *callee.folds;
  std::optional<summary> all;
  for (const operand_set& operands : operands_of(node_)) {
    const expression& first = *operands.members[0];
    const auto k = static_cast<std::size_t>(&first - node_.arguments.data());
    if (only && k != only) continue;
    if (callee.takes == reads::lists && operands.ranges.empty()) {
      value given = any(k);
      // Excel converts what is written as an argument, though not what a reference holds.
      if (!first.is_reference()) given = given.without_truths();
      if (follows_excel() && is_text(first.constant)) given = written_text(tracer_.source(), callee, first.constant);
      if (rule.passes_errors) pass_on_error(k, given);
      if (may_give_written_text(first) && rule.on_written_text != empty) fail_if(given.is_text(), rule.on_written_text);
      if (!follows_excel() && is_text(first.constant) &&
          tracer_.source().value_spelled_by(tracer_.source().texts[first.constant]))
        given = value::finite(0.0);
      if (!all) all.emplace(rule);
      rule.add(all->state, {&given, 1});
      continue;
    }
    const folding task = tracer_.folding_of(callee, operands);
    // To Excel, an error is a criterion like any other.
    for (std::size_t n = 0; n < task.criteria.size() && !follows_excel(); ++n)
      pass_on_error(2 * n + 1, task.criteria[n]);
    const bool may_misfit = callee.takes == reads::arrays || operands.ranges.size() > 1;
    const boolean fits = may_misfit ? tracer_.have_one_shape(operands) : boolean(true);
    if (may_misfit) fail_if(!fits, follows_excel() ? on_mismatch_in_excel(callee) : callee.on_mismatch);
    const summary part = tracer_.summarise(task, fits);
    faults_.push_back({rank_of_cells(node_, task.tests.empty() ? k : count()), part.error != summary::no_error,
                       first_error + (part.error & (error::count - 1))});
    if (all) {
      all->merge(part);
    } else {
      all.emplace(part);
    }
  }
  return all ? all->state : summary(rule).state;
}

void call::check_lists(bool converts_texts) {
  for (const operand_set& list : operands_of(node_)) {
    const expression& member = *list.members[0];
    const auto k = static_cast<std::size_t>(&member - node_.arguments.data());
    value first_error_met(0.0, 0, 0);
    boolean has_text = false;
    tracer_.for_each_cell(list, [&](const value& content) {
      first_error_met.tag = select(first_error_met.tag == 0 && content.is_error(), content.tag, first_error_met.tag);
      yoke::while_tracing([&] { first_error_met.may |= content.may & may_be::error; });
      has_text = content.is_text();
    });
    pass_on_error(k, first_error_met);
    if (list.ranges.size() > 1) fail_if(!tracer_.have_one_shape(list), node_.callee->on_mismatch);
    if (!converts_texts && list.ranges.empty() && may_give_written_text(member))
      fail_if(has_text, error::parameter_list);
  }
}

void call::for_each_number(const std::function<void(const boolean&, const f64&)>& visit) {
  for (const operand_set& list : operands_of(node_))
    tracer_.for_each_cell(list, [&](const value& content) { visit(content.is_number(), content.number); });
}

void call::fail_if(const boolean& condition, cell failure) { faults_.push_back({of_function, condition, failure}); }

value call::conclude(const value& result) const {
  std::vector<const fault*> in_order;
  in_order.reserve(faults_.size());
  for (const fault& each : faults_) in_order.push_back(&each);
  std::ranges::sort(in_order, std::greater(), [](const fault* each) { return std::pair(each->rank, each); });
  value concluded = result;
  for (const fault* each : in_order) concluded.tag = select(each->applies, each->tag, concluded.tag);
  if (!faults_.empty()) concluded.may |= may_be::error;
  return concluded;
}

}  // namespace calc
