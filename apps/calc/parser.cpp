#include "calc/parser.hpp"

#include <fmt/format.h>

#include "calc/caret.hpp"
#include "calc/fitting.hpp"
#include "calc/operands.hpp"
#include "calc/scanner.hpp"
#include "tabular/numbers.hpp"
#include "tabular/records.hpp"

namespace calc {
namespace {

using form = expression::form;

/// From the loosest to the tightest. A sign binds tighter still, and all group from the left.
const std::array<std::vector<std::string_view>, 5> operators{
    {{"<>", "<=", ">=", "=", "<", ">"}, {"&"}, {"+", "-"}, {"*", "/"}, {"^"}}};

/// As much of a spreadsheet as A:A covers, unless the sheet has more.
constexpr std::int64_t usual_rows = 1 << 20;

/// Of an argument, by its position as it is written.
bool may_be_joined(const function& callee, std::size_t k) {
  if (callee.takes == reads::searches || callee.names == "&") return k == 0;
  return callee.takes == reads::matches && k > 0 && k % 2 == (callee.least == 3 ? 0 : 1);
}

class parser : scanner {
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
      : scanner(text), book_(within), group_(subject), spent_(spent) {}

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
    if (is_joined(operand.tree)) fail(operand.at, std::string(about_joining));
  }

 private:
  void count_terms(std::size_t at, int terms) {
    spent_.terms += terms;
    if (spent_.terms > most_terms)
      fail(at, fmt::format("the formula has over {} terms, which is the limit", most_terms));
  }

  node leaf(std::size_t at, expression tree) {
    count_terms(at, 1);
    return {std::move(tree), at};
  }

  static void require_short_chain(const node& made) {
    if (made.depth > longest_chain)
      fail(made.at, fmt::format("over {} operations follow from each other, which is the limit", longest_chain));
  }

  node apply(std::size_t at, const function& callee, std::span<node> arguments) {
    node result = leaf(at, {.is = form::call, .callee = &callee});
    for (node& argument : arguments) {
      if (!may_be_joined(callee, result.tree.arguments.size())) require_value(argument);
      result.depth = std::max(result.depth, argument.depth + 1);
      result.tree.arguments.push_back(std::move(argument.tree));
    }
    require_short_chain(result);
    // Only a function of ranges may repeat its arguments.
    const auto size = [&] { return callee.takes == reads::values ? 0 : terms_in(result.tree); };
    const int written = size();
    try {
      result.tree = fitted(std::move(result.tree), book_, group_);
    } catch (const misfit& fault) {
      fail(at, fault.cause);
    }
    count_terms(at, std::max(size() - written, 0));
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
    while (take(":")) result = between(std::move(result), term());
    for (const std::size_t at : minuses) result = apply(at, *function_named("-x"), {&result, 1});
    while (take("%")) result = apply(at_ - 1, *function_named("%"), {&result, 1});
    return result;
  }

  /// The range operator, where its ends are not both addresses.
  node between(node first, node last) {
    for (node* end : {&first, &last}) {
      if (is_error(end->tree.constant)) return std::move(*end);
      end->tree = as_range(std::move(end->tree));
      if (end->tree.is != form::range || end->tree.target.written != nullptr)
        fail(end->at, "a range must end in a reference");
    }
    if (first.tree.target.sheet != last.tree.target.sheet) fail(first.at, "ranges across sheets are not supported");
    node both = leaf(first.at, range_between(std::move(first.tree), std::move(last.tree), group_.rows));
    both.depth = std::max(first.depth, last.depth) + 1;
    require_short_chain(both);
    return both;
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
    if (next.starts_with('#')) return leaf(at, {.constant = take_error()});
    if (take("{")) return leaf(at, {.is = form::range, .target = take_array(book_)});
    if (next.starts_with('[')) fail(at, "references to other files are not supported");
    if (next.starts_with('\'')) return on_sheet(at, take_quoted());
    if (word_length(next) == 0) fail(at, "a value is missing here");
    if (next.substr(word_length(next)).starts_with('!')) return on_sheet(at, take_word());
    if (next.find_first_of("0123456789.") == 0 && !next.substr(word_length(next)).starts_with(':')) return number();
    const std::string_view word = take_word();
    if (take("(")) return call(at, word);
    if (rest().starts_with('[')) fail(at, "references to tables by name are not supported");
    if (rest().starts_with(':') && book_.sheet_named(word) && !parse_address(word))
      fail(at, "ranges across sheets are not supported");
    const std::optional<address> start = parse_address(word);
    return begins_cells(start) ? cells(at, group_.sheet, *start) : named(at, word, group_.sheet);
  }

  node number() {
    const std::size_t at = at_;
    const cell value = take_number();
    if (!comma_in_number_ && text_.substr(at_).starts_with(',') && text_.find_first_of("0123456789", at_) == at_ + 1)
      comma_in_number_ = at_;
    return leaf(at, {.constant = value});
  }

  node call(std::size_t at, std::string_view name) {
    const function* callee = function_named(name, book_.is_opendocument);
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
    if (rest().starts_with('#')) return leaf(at, {.constant = take_error()});
    if (word_length(rest()) == 0) fail(at_, "a cell is missing here");
    const std::string_view word = take_word();
    const std::optional<address> start = parse_address(word);
    return begins_cells(start) ? cells(at, *sheet, *start) : named(at, word, *sheet);
  }

  bool begins_cells(const std::optional<address>& start) {
    return start && (!start->is_whole_line() || rest().starts_with(':'));
  }

  node cells(std::size_t at, std::size_t sheet, const address& start) {
    const bool is_range = take_colon();
    const std::size_t end_at = at_;
    if (const std::optional<std::string> other = is_range ? take_sheet() : std::nullopt;
        other && book_.sheet_named(*other) != sheet)
      fail(at, "ranges across sheets are not supported");
    const std::optional<address> end = is_range ? parse_address(take_word()) : start;
    if (!end || end->row.has_value() != start.row.has_value() || end->has_column != start.has_column ||
        (!is_range && start.is_whole_line()))
      fail(end_at, "the range's other end is missing here");
    const auto rule = [&](const address& of, std::int64_t whole_column) {
      return of.row && !of.fixes_row ? row_rule{*of.row - group_.rows.first, 1}
                                     : row_rule{of.row.value_or(whole_column), 0};
    };
    const reference target{sheet, std::min(start.column, end->column),
                           start.has_column ? std::abs(end->column - start.column) + 1 : most_columns, rule(start, 0),
                           rule(*end, std::max(usual_rows, book_.sheets[sheet].height) - 1)};
    return leaf(at, {.is = is_range ? form::range : form::single, .target = target});
  }

  node named(std::size_t at, std::string_view word, std::size_t sheet) {
    const std::string name = tabular::in_lower_case(word);
    if (name == "true" || name == "false") return leaf(at, {.constant = book_.truth(name == "true")});
    const auto& names = book_.sheets[sheet].names.contains(name) ? book_.sheets[sheet].names : book_.names;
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
  effort& spent_;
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
    if (const std::string fault = check_ranges(root.tree, subject.is_array); !fault.empty())
      throw syntax_error{root.at, fault};
    return std::move(root.tree);
  } catch (const syntax_error& fault) {
    throw formula_error(within, subject, fault.cause, fault.at);
  }
}

}  // namespace calc
