#include "calc/parser.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "calc/caret.hpp"
#include "calc/functions.hpp"
#include "calc/operands.hpp"
#include "tabular/numbers.hpp"
#include "tabular/records.hpp"

namespace calc {
namespace {

using form = expression::form;

struct syntax_error {
  std::size_t at;
  std::string cause;
};

/// From the loosest to the tightest. A sign binds tighter still, and all group from the left.
const std::array<std::vector<std::string_view>, 5> operators{
    {{"<>", "<=", ">=", "=", "<", ">"}, {"&"}, {"+", "-"}, {"*", "/"}, {"^"}}};

/// As much of a spreadsheet as A:A covers, unless the sheet has more.
constexpr std::int64_t usual_rows = 1 << 20;

class parser {
 public:
  /// What is counted through the names that a formula uses.
  struct effort {
    int nesting = 0;
    int terms = 0;
  };
  /// An expression, with its depth and where it starts.
  struct node {
    expression tree;
    std::size_t at = 0;
    int depth = 0;
  };

  parser(book& within, const group& subject, std::string_view text, effort& spent)
      : book_(within), group_(subject), text_(text), spent_(spent) {}

  node whole() {
    if (text_.size() > longest_formula)
      fail(0, fmt::format("the formula has over {} characters, which is the limit", longest_formula));
    take("=");
    node result = nested();
    if (!rest().empty())
      fail(at_, rest().starts_with(')') ? "this bracket was never opened" : "an operator is missing here");
    if (has_semicolon_ && comma_in_number_)
      fail(*comma_in_number_, "beside a semicolon, this may be a decimal comma. Write a point, or a space after it");
    return result;
  }

  static void require_value(const node& operand) {
    if (is_joined(operand.tree))
      fail(operand.at, "joining texts with & is supported only in a criterion such as \">\"&A1");
  }

 private:
  [[noreturn]] static void fail(std::size_t at, std::string cause) { throw syntax_error{at, std::move(cause)}; }

  std::string_view rest() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return text_.substr(at_);
  }

  bool take(std::string_view symbol) {
    const bool found = rest().starts_with(symbol);
    if (found) at_ += symbol.size();
    return found;
  }

  std::string_view take_word() {
    const std::string_view word = rest().substr(0, word_length(rest()));
    at_ += word.size();
    return word;
  }

  std::string take_quoted() {
    const std::size_t length = quoted_length(rest());
    if (length == std::string_view::npos) fail(at_, "this quote is never closed");
    const tabular::field inside{{}, text_.substr(at_ + 1, length - 2), text_[at_]};
    at_ += length;
    return inside.text();
  }

  /// With its `!`.
  std::optional<std::string> take_sheet() {
    const std::size_t start = at_;
    std::string name = rest().starts_with('\'') ? take_quoted() : std::string(take_word());
    if (take("!")) return name;
    at_ = start;
    return std::nullopt;
  }

  node leaf(std::size_t at, expression tree) {
    if (++spent_.terms > most_terms)
      fail(at, fmt::format("the formula has over {} terms, which is the limit", most_terms));
    return {std::move(tree), at};
  }

  node apply(std::size_t at, const function& callee, std::span<node> arguments) {
    node result = leaf(at, {.is = form::call, .callee = &callee});
    for (node& argument : arguments) {
      if (callee.takes != reads::matches || result.tree.arguments.size() != 1) require_value(argument);
      result.depth = std::max(result.depth, argument.depth + 1);
      result.tree.arguments.push_back(std::move(argument.tree));
    }
    if (result.depth > longest_chain)
      fail(at, fmt::format("over {} operations follow from each other, which is the limit", longest_chain));
    if (const std::string fault = fit_arguments(result.tree, book_.texts); !fault.empty()) fail(at, fault);
    return result;
  }

  node nested() {
    if (++spent_.nesting > deepest_nesting + 1)
      fail(at_, fmt::format("brackets nest over {} deep, which is the limit", deepest_nesting));
    node inside = operation(0);
    --spent_.nesting;
    return inside;
  }

  /// Of operators from that level up.
  node operation(std::size_t loosest) {
    node left = signed_term();
    for (std::size_t level = operators.size(); level-- > loosest;) {
      const auto found = std::ranges::find_if(operators[level], [&](std::string_view symbol) { return take(symbol); });
      if (found == operators[level].end()) continue;
      const std::size_t at = at_ - found->size();
      std::array operands{std::move(left), operation(level + 1)};
      left = apply(at, *function_named(*found), operands);
      level = operators.size();
    }
    return left;
  }

  node signed_term() {
    std::vector<std::size_t> minuses;
    while (take("+") || take("-")) {
      if (text_[at_ - 1] == '-') minuses.push_back(at_ - 1);
    }
    node result = term();
    for (const std::size_t at : minuses) result = apply(at, *function_named("-x"), {&result, 1});
    while (take("%")) result = apply(at_ - 1, *function_named("%"), {&result, 1});
    return result;
  }

  node term() {
    const std::string_view next = rest();
    const std::size_t at = at_;
    if (take("(")) {
      node inside = nested();
      if (!take(")"))
        fail(at_,
             rest().empty() ? "a closing bracket is missing here" : "an operator or a closing bracket is missing here");
      return inside;
    }
    if (next.starts_with('"')) return leaf(at, {.constant = book_.texts.add(take_quoted())});
    if (next.starts_with('#')) return error_constant();
    if (next.starts_with('{')) fail(at, "arrays in braces are not supported");
    if (next.starts_with('[')) fail(at, "references to other files are not supported");
    if (next.starts_with('\'')) return on_sheet(at, take_quoted());
    if (word_length(next) == 0) fail(at, "a value is missing here");
    if (next.substr(word_length(next)).starts_with('!')) return on_sheet(at, take_word());
    if (next.find_first_of("0123456789.") == 0) return number();
    const std::string_view word = take_word();
    if (take("(")) return call(at, word);
    if (rest().starts_with('[')) fail(at, "references to tables by name are not supported");
    if (rest().starts_with(':') && book_.sheet_named(word) && !parse_address(word))
      fail(at, "ranges across sheets are not supported");
    const std::optional<address> start = parse_address(word);
    return start && (start->row || rest().starts_with(':')) ? cells(at, group_.sheet, *start) : named(at, word);
  }

  node number() {
    const std::size_t at = at_;
    double value = 0;
    const auto [end, fault] = std::from_chars(rest().begin(), text_.end(), value);
    if (fault != std::errc())
      fail(at, fault == std::errc::result_out_of_range ? "this number is out of range" : "a value is missing here");
    at_ = static_cast<std::size_t>(end - text_.begin());
    if (!comma_in_number_ && text_.substr(at_).starts_with(',') && text_.find_first_of("0123456789", at_) == at_ + 1)
      comma_in_number_ = at_;
    if (rest().starts_with(':')) fail(at, "references to whole rows are not supported");
    return leaf(at, {.constant = number_cell(value)});
  }

  node error_constant() {
    for (std::size_t length = 4; length < 8; ++length) {
      const std::optional<cell> found = error_named(rest().substr(0, length));
      if (!found) continue;
      const std::size_t at = std::exchange(at_, at_ + length);
      // What is left of a reference to a deleted sheet.
      while (found == error::reference && (!take_word().empty() || take(":"))) {
      }
      return leaf(at, {.constant = *found});
    }
    fail(at_, "there is no such error value");
  }

  node call(std::size_t at, std::string_view name) {
    const function* callee = function_named(name);
    if (callee == nullptr) fail(at, fmt::format("the function {} is unknown, or not supported", tabular::shown(name)));
    std::vector<node> arguments;
    if (!take(")")) {
      do {
        arguments.push_back(rest().find_first_of(",;)") == 0 ? leaf(at_, {}) : nested());
        has_semicolon_ = has_semicolon_ || rest().starts_with(';');
      } while (take(",") || take(";"));
      if (!take(")"))
        fail(at_, rest().empty() ? "a closing bracket is missing here"
                                 : "an operator, a comma or a closing bracket is missing here");
    }
    if (arguments.size() < callee->least || arguments.size() > callee->most) {
      const std::string upper = callee->most == callee->least ? "" : fmt::format(" to {}", callee->most);
      fail(at, fmt::format("{} takes {}{} argument{}, not {}", name, callee->least, upper, callee->most == 1 ? "" : "s",
                           arguments.size()));
    }
    return apply(at, *callee, arguments);
  }

  node on_sheet(std::size_t at, std::string_view name) {
    if (!take("!")) fail(at_, "a ! is missing after the sheet's name. Texts go in double quotes");
    const std::optional<std::size_t> sheet = book_.sheet_named(name);
    if (!sheet) fail(at, fmt::format("there is no sheet {}", tabular::shown(name)));
    if (rest().starts_with('#')) return error_constant();
    const std::size_t word_at = at_;
    const std::optional<address> start = parse_address(take_word());
    if (!start || (!start->row && !rest().starts_with(':')))
      fail(word_at, "a cell is missing here. Names and whole rows are not supported after a sheet");
    return cells(at, *sheet, *start);
  }

  node cells(std::size_t at, std::size_t sheet, const address& start) {
    const bool is_range = take(":");
    const std::size_t end_at = at_;
    if (const std::optional<std::string> other = is_range ? take_sheet() : std::nullopt;
        other && book_.sheet_named(*other) != sheet)
      fail(at, "ranges across sheets are not supported");
    const std::optional<address> end = is_range ? parse_address(take_word()) : start;
    if (!end || end->row.has_value() != start.row.has_value()) fail(end_at, "the range's other end is missing here");
    const auto rule = [&](const address& of, std::int64_t whole_column) {
      return of.row && !of.fixes_row ? row_rule{*of.row - group_.rows.first, 1}
                                     : row_rule{of.row.value_or(whole_column), 0};
    };
    const reference target{sheet, std::min(start.column, end->column), std::abs(end->column - start.column) + 1,
                           rule(start, 0), rule(*end, std::max(usual_rows, book_.sheets[sheet].height) - 1)};
    return leaf(at, {.is = is_range ? form::range : form::single, .target = target});
  }

  node named(std::size_t at, std::string_view word) {
    const std::string name = tabular::in_lower_case(word);
    if (name == "true" || name == "false") return leaf(at, {.constant = book_.truth(name == "true")});
    const auto& names =
        book_.sheets[group_.sheet].names.contains(name) ? book_.sheets[group_.sheet].names : book_.names;
    const auto found = names.find(name);
    if (found == names.end()) fail(at, fmt::format("{} is neither a cell nor a known name", tabular::shown(word)));
    if (copied(found->second, 1, 1) != copied(found->second, 0))
      fail(at, "names for references without $ are not supported");
    try {
      leaf(at, {});
      node meaning = parser(book_, group_, found->second, spent_).whole();
      meaning.at = at;
      return meaning;
    } catch (const syntax_error& inside) {
      fail(at, inside.cause.starts_with("in the name")
                   ? inside.cause
                   : fmt::format("in the name {}, {}", tabular::shown(word), inside.cause));
    }
  }

  book& book_;
  const group& group_;
  std::string_view text_;
  effort& spent_;
  std::size_t at_ = 0;
  bool has_semicolon_ = false;
  std::optional<std::size_t> comma_in_number_;
};

}  // namespace

formula_error::formula_error(const book& within, const group& subject, std::string its_cause, std::size_t at)
    : std::runtime_error(fmt::format("cell {}: {}.\n{}",
                                     within.describe(subject.sheet, subject.column, subject.rows.first), its_cause,
                                     with_caret(subject.formula, at))),
      cause(std::move(its_cause)) {}

expression parse(book& within, const group& subject) {
  try {
    if (!subject.refusal.empty()) throw syntax_error{0, subject.refusal};
    parser::effort spent;
    parser::node root = parser(within, subject, subject.formula, spent).whole();
    parser::require_value(root);
    if (const std::string fault = check_ranges(root.tree); !fault.empty()) throw syntax_error{root.at, fault};
    return std::move(root.tree);
  } catch (const syntax_error& fault) {
    throw formula_error(within, subject, fault.cause, fault.at);
  }
}

}  // namespace calc
