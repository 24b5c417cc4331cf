#include "calc/fitting.hpp"

#include <fmt/format.h>

#include <atomic>

#include "calc/criteria.hpp"
#include "calc/functions/databases.hpp"
#include "calc/operands.hpp"
#include "calc/parser.hpp"

namespace calc {
namespace {

using form = expression::form;

expression whole_number(double number) { return {.constant = number_cell(number)}; }

expression as_array(expression inside) {
  return {.is = form::call, .callee = function_named("{}"), .arguments = {std::move(inside)}};
}

bool chooses_a_range(const expression& node) {
  const auto is_range = [](const expression& each) { return each.is == form::range || chooses_a_range(each); };
  return (is_call_of(node, "IF") || is_call_of(node, "CHOOSE")) && ranges_in(node.arguments[0]).empty() &&
         std::any_of(node.arguments.begin() + 1, node.arguments.end(), is_range);
}

/// How many cells a plain row or column has, if that is the same in all rows.
std::optional<std::int64_t> length_of(const expression& line) {
  const row_rule span = line.target.to - line.target.from;
  if (line.is != form::range || line.is_window() || span.slope != 0 || (span.offset != 0 && line.target.width > 1))
    return std::nullopt;
  return (std::abs(span.offset) + 1) * line.target.width;
}

class fitter {
 public:
  fitter(expression call, book& within, const group& subject)
      : call_(std::move(call)), given_(call_.arguments), name_(call_.callee->names), book_(within), group_(subject) {}

  expression result() && {
    if (is_joined(call_)) return joined();
    if (name_ == "ROW" || name_ == "COLUMN") return place();
    if (is_of_database(*call_.callee)) return as_function_of_list(call_, book_, group_);
    if (name_ == "RAND" || name_ == "RANDBETWEEN") return random_draw();
    const reads takes = call_.callee->takes;
    if (takes == reads::values || takes == reads::arrays) return std::move(call_);
    if (const auto choice = std::ranges::find_if(given_, chooses_a_range); choice != given_.end())
      return for_each_choice(*choice);
    if (takes == reads::matches) pair_criteria();
    if (name_ == "VLOOKUP" || name_ == "HLOOKUP" || (name_ == "LOOKUP" && given_.size() == 2))
      given_.insert(given_.begin() + 2, expression(given_[1]));
    if (name_ == "INDEX" && !given_[0].is_reference() && !ranges_in(given_[0]).empty() &&
        std::all_of(given_.begin() + 1, given_.end(), [](const expression& each) { return plain_number(each) == 0; }))
      return as_array(std::move(given_[0]));
    for (std::size_t k = 0; k < given_.size(); ++k) {
      if (is_value_of(call_, k)) continue;
      if (takes == reads::lists || takes == reads::ranked) {
        fit_list(given_[k]);
      } else if (!fit_range(given_[k], takes == reads::searches && name_ != "VLOOKUP" && name_ != "HLOOKUP")) {
        return std::move(given_[k]);
      }
    }
    return by_name();
  }

 private:
  expression joined() {
    const auto text = [&](const expression& constant) { return std::string(book_.texts[constant.constant]); };
    if (is_text(given_[0].constant) && is_text(given_[1].constant))
      return {.constant = book_.texts.add(text(given_[0]) + text(given_[1]))};
    if (is_text(given_[0].constant) && relation_spelled_by(text(given_[0]))) return std::move(call_);
    if (is_joined(given_[0]) && !is_composed(given_[0])) {
      expression inner = std::move(given_[0]);
      given_[0] = std::move(inner.arguments[1]);
      given_.insert(given_.begin(), std::move(inner.arguments[0]));
    } else if (is_composed(given_[0]) && is_text(given_[1].constant)) {
      expression& after = given_[0].arguments[2];
      after.constant = book_.texts.add(text(after) + text(given_[1]));
      return std::move(given_[0]);
    } else {
      given_.insert(is_text(given_[0].constant) ? given_.end() : given_.begin(), {.constant = book_.texts.add("")});
    }
    if (!is_text(given_[0].constant) || given_[1].is != form::single || !is_text(given_[2].constant))
      throw misfit{std::string(about_joining)};
    return std::move(call_);
  }

  expression by_name() {
    if (name_ == "INDEX") return index();
    if (name_ == "ROWS" || name_ == "COLUMNS") given_[0].target.is_read = given_[0].is_window();
    if ((name_ == "SUMIF" || name_ == "AVERAGEIF") && !given_[2].is_window())
      match_shape(given_[2].target, given_[0].target);
    if (name_ == "VLOOKUP" || name_ == "HLOOKUP") split_table(name_ == "VLOOKUP");
    if (name_ == "LOOKUP") fit_vectors();
    return name_ == "XLOOKUP" ? wide_results() : std::move(call_);
  }

  [[nodiscard]] expression own_cell() const {
    return {.is = form::single, .target = {group_.sheet, group_.column, 1, {0, 1}, {0, 1}, nullptr, false}};
  }

  expression random_draw() {
    static std::atomic<int> calls;
    given_.push_back(whole_number(++calls));
    given_.push_back(own_cell());
    return std::move(call_);
  }

  /// Of ROW and COLUMN, which read no cell.
  expression place() {
    if (given_.empty()) given_.push_back(own_cell());
    if (!given_[0].is_reference() && !fit_range(given_[0], false)) return std::move(given_[0]);
    given_[0].target.is_read = given_[0].is_window();
    return std::move(call_);
  }

  expression for_each_choice(expression& argument) {
    expression choice = std::exchange(argument, {});
    if (is_call_of(choice, "IF") && choice.arguments.size() == 2)
      choice.arguments.push_back({.constant = book_.truth(false)});
    int terms = 0;
    for (expression& branch : std::span(choice.arguments).subspan(1)) {
      argument = std::move(branch);
      branch = fitted(call_, book_, group_);
      terms += terms_in(branch);
      if (terms > most_terms)
        throw misfit{fmt::format("the formula has over {} terms, which is the limit", most_terms)};
    }
    return choice;
  }

  /// An array in braces has a list worked out cell by cell, as in SUM(COUNTIF(A:A,{1,2})). Some functions
  /// work out any list so, and so do array formulas.
  void fit_list(expression& list) const {
    const bool takes_arrays = group_.is_array || call_.callee->is_among(
                                                     "IRR MIRR XNPV XIRR FVSCHEDULE SERIESSUM ZTEST TTEST FTEST "
                                                     "CHITEST PROB NETWORKDAYS NETWORKDAYS.INTL WORKDAY "
                                                     "WORKDAY.INTL");
    if (is_call_of(list, "INDEX")) list = as_range(std::move(list));
    const auto is_array = [&](const expression* range) { return takes_arrays || range->target.written != nullptr; };
    const std::vector<const expression*> ranges = ranges_in(list);
    const auto differs = [&](const expression* range) {
      const reference& first = ranges[0]->target;
      return range->target.width != first.width || range->target.to - range->target.from != first.to - first.from;
    };
    if (group_.is_array && std::ranges::any_of(ranges, differs))
      throw misfit{"an array formula over ranges of different shapes is not supported"};
    if (list.is == form::call && !is_call_of(list, "{}") && std::ranges::any_of(ranges, is_array))
      list = as_array(std::move(list));
  }

  /// Returns false for an error that stands where a range was.
  bool fit_range(expression& argument, bool may_be_worked_out) const {
    if (is_error(argument.constant)) return false;
    argument = as_range(std::move(argument));
    if (argument.is != form::range && (!may_be_worked_out || ranges_in(argument).empty()))
      throw misfit{fmt::format("{} needs ranges of cells", name_)};
    return true;
  }

  void pair_criteria() {
    const function& callee = *call_.callee;
    if (callee.most == 1) given_.push_back({.constant = book_.texts.add("")});
    if (callee.most == 3 && (given_.size() == 2 || given_[2].is_left_out())) {
      given_.resize(2);
      given_.push_back(given_[0]);
    }
    if (callee.most <= 3) return;
    if (given_.size() % 2 != callee.least % 2) throw misfit{fmt::format("each range of {} needs a criterion", name_)};
    if (callee.least == 3) std::rotate(given_.begin(), given_.begin() + 1, given_.end());
  }

  /// Only the top left corner of the taken range counts.
  static void match_shape(reference& taken, const reference& tested) {
    const row_rule span = tested.to - tested.from;
    if (taken.written != nullptr) return;
    taken.width = tested.width;
    if (taken.to - taken.from == span) return;
    if (span.slope != 0) throw misfit{"a range that grows or shrinks needs a second one that does so alike"};
    if (taken.from.slope == taken.to.slope) taken.from.offset = std::min(taken.from.offset, taken.to.offset);
    taken.to = {taken.from.offset + std::abs(span.offset), taken.from.slope};
  }

  expression index() {
    if (given_.size() == 4 && !given_[3].is_left_out() && plain_number(given_[3]) != 1)
      throw misfit{"INDEX supports only one area"};
    return part_of(std::move(given_[0]), std::move(given_[1]),
                   given_.size() > 2 ? std::optional(std::move(given_[2])) : std::nullopt, group_.rows);
  }

  [[nodiscard]] expression line_of(const expression& table, bool is_column, double position) const {
    return as_range(
        part_of(table, whole_number(is_column ? 0 : position), whole_number(is_column ? position : 0), group_.rows));
  }

  /// With a plain position, the formula depends on two columns or rows only.
  void split_table(bool by_columns) {
    given_[1] = line_of(given_[1], by_columns, 1);
    const std::optional<double> position = plain_number(given_[3]);
    if (!position || *position < 1) return;
    if (expression results = line_of(given_[2], by_columns, *position); !results.is_window()) {
      given_[2] = std::move(results);
      given_[3] = whole_number(1);
    }
  }

  /// A table has its keys first along its longer side, and its results last. Too few results run on past their range.
  void fit_vectors() {
    const reference table = given_[1].target;
    const row_rule span = table.to - table.from;
    const std::int64_t height = std::abs(span.offset) + 1;
    if (given_[1].is == form::range && table.width > 1 && !is_one_row(table) && !given_[1].is_window()) {
      if (span.slope != 0) throw misfit{"LOOKUP needs a table that neither grows nor shrinks"};
      const bool by_columns = height >= table.width;
      if (given_[2].target == table)
        given_[2] = line_of(given_[2], by_columns, static_cast<double>(by_columns ? table.width : height));
      given_[1] = line_of(given_[1], by_columns, 1);
    }
    const std::optional<std::int64_t> keys = length_of(given_[1]);
    const std::optional<std::int64_t> results = length_of(given_[2]);
    reference& taken = given_[2].target;
    if (!keys || !results || *results >= *keys || taken.written != nullptr) return;
    if (taken.width > 1 || (*results == 1 && given_[1].target.width > 1)) {
      taken.width = *keys;
    } else {
      (taken.to.offset < taken.from.offset ? taken.from : taken.to).offset += *keys - *results;
    }
  }

  /// With a table of results, XLOOKUP gives a row or a column of it.
  expression wide_results() {
    const expression& keys = given_[1];
    if (given_[2].is != form::range || given_[2].is_window() || given_[2].target.width == 1 ||
        is_one_row(given_[2].target))
      return std::move(call_);
    if (given_.size() > 3 && !given_[3].is_left_out())
      throw misfit{"XLOOKUP cannot have both a table of results and a value for what is not found"};
    const bool gives_column = is_one_row(ranges_in(keys)[0]->target);
    expression results = std::move(given_[2]);
    given_.erase(given_.begin() + 2, given_.begin() + std::min<std::ptrdiff_t>(4, std::ssize(given_)));
    call_.callee = function_named("XMATCH");
    if (gives_column) return part_of(std::move(results), whole_number(0), std::move(call_), group_.rows);
    return part_of(std::move(results), std::move(call_), whole_number(0), group_.rows);
  }

  expression call_;
  std::vector<expression>& given_;
  std::string_view name_;
  book& book_;
  const group& group_;
};

}  // namespace

expression fitted(expression call, book& within, const group& subject) {
  return fitter(std::move(call), within, subject).result();
}

int terms_in(const expression& formula) {
  int terms = 0;
  formula.for_each([&](const expression& /*node*/) { ++terms; });
  return terms;
}

}  // namespace calc
