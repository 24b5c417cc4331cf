// A search in depth through the definitions of an index's symbols. A definition is opened before those of its operands,
// because a selection's values have a meaning only on their own side. It is closed after them, when their ranges are as
// narrow as they get. Any split may be left out: the case then only holds more.

#include "analysis/index_cases.hpp"

#include <algorithm>

namespace yoke::ir {
namespace {

class case_search {
 public:
  case_search(symbolic_values& values, const affine& index, splitting how,
              support::function_ref<void(const affine&, const path_facts&)> visit)
      : values_(values),
        index_(index),
        how_(how),
        visit_(visit),
        splits_left_(how == splitting::by_colour ? 255 : 31) {}

  void run(const path_facts& path) {
    state start{path};
    want(start, index_);
    follow(std::move(start));
  }

 private:
  using division = symbolic_values::division;
  using selection = symbolic_values::selection;

  struct task {
    symbol of;
    bool closes = false;
    affine value{};  ///< Of a selection, on the side that was taken.
  };

  struct state {
    path_facts facts;
    std::vector<task> pending{};  ///< The last comes first.
    std::vector<task> closed{};   ///< Operands come before their results.
    std::vector<symbol> wanted{};
    std::vector<const symbolic_values::definition*> opened{};
    std::size_t tests_seen = 0;
  };

  [[nodiscard]] const division* division_of(symbol s) const { return std::get_if<division>(values_.definition_of(s)); }

  bool may_split(wide ways) {
    if (ways - 1 > splits_left_) return false;
    splits_left_ -= ways - 1;
    return true;
  }

  void want(state& now, symbol s) const {
    const symbol_info& info = values_.symbols()[s];
    if (!info.definition || (how_ == splitting::at_gaps && !info.traits.has_gaps)) return;
    now.wanted.push_back(s);
    now.pending.push_back({s});
  }

  void want(state& now, const affine& form) const {
    for (const affine::term& t : form.terms) want(now, t.of);
  }

  void want_colours(state& now) const {
    std::vector<symbol> colours;
    for (; now.tests_seen < now.facts.colour_tests.size(); ++now.tests_seen)
      values_.find_colours(now.facts.colour_tests[now.tests_seen].first, colours);
    for (const symbol s : colours) want(now, s);
  }

  void follow(state now) {
    constexpr std::size_t most_definitions = 24;
    while (now.facts.reachable) {
      if (how_ == splitting::by_colour) want_colours(now);
      if (now.pending.empty()) return finish(now);
      task next = std::move(now.pending.back());
      now.pending.pop_back();
      const symbolic_values::definition* made = values_.definition_of(next.of);
      const division* divided = std::get_if<division>(made);
      if (next.closes) {
        narrow_result(now.facts, now.closed.emplace_back(std::move(next)));
        if (divided != nullptr && now.facts.reachable && split_division(now, *divided)) return;
      } else if (now.opened.size() < most_definitions && std::ranges::count(now.opened, made) == 0) {
        now.opened.push_back(made);
        if (divided != nullptr) {
          now.pending.push_back({next.of, true});
          want(now, divided->dividend);
        } else if (may_split(2)) {
          for (const bool side : {true, false}) take_side(now, next.of, std::get<selection>(*made), side);
          return;
        }
      }
    }
  }

  void take_side(state now, symbol result, const selection& made, bool side) {
    if (made.condition != none) {
      values_.assume(made.condition, side, now.facts);
    } else {
      now.facts.assume(side ? made.sign : affine{-1}.minus(made.sign));
    }
    if (!now.facts.reachable) return;
    if (const std::optional<affine> value = symbolic_values::fitted(made.values[side ? 0 : 1], made.type, now.facts)) {
      now.pending.push_back({result, true, *value});
      want(now, *value);
    }
    follow(std::move(now));
  }

  /// These three return false if they leave it to the caller to go on with `now`.
  bool split_division(const state& now, const division& made) {
    if (std::ranges::count(now.wanted, made.remainder) == 0) return false;
    return how_ == splitting::by_colour && made.gives_colours() ? split_by_colour(now, made) : split_rows(now, made);
  }

  /// Into the quotients that have every remainder, and one on each side of them that has only some.
  bool split_rows(const state& now, const division& made) {
    const value_range range = now.facts.bounds(made.dividend);
    const value_range all = now.facts.range_of(made.quotient);
    if (all.low == all.high || (how_ == splitting::at_gaps && range.high - range.low + 1 >= made.divisor)) return false;
    const value_range whole =
        all.meet({divide_up(range.low, made.divisor), divide_down(range.high + 1, made.divisor) - 1});
    const std::array<value_range, 3> parts{{{all.low, whole.low - 1}, whole, {whole.high + 1, all.high}}};
    const auto ways = std::ranges::count(parts, false, &value_range::empty);
    if (ways < 2 || !may_split(ways)) return false;
    for (const value_range& quotients : parts) {
      if (quotients.empty()) continue;
      state next = now;
      next.facts.assume(made.dividend.shifted(-quotients.low * made.divisor));
      next.facts.assume(affine{(quotients.high + 1) * made.divisor - 1}.minus(made.dividend));
      next.facts.narrow(made.quotient, quotients);
      if (next.facts.reachable) narrow_division(next.facts, made);
      follow(std::move(next));
    }
    return true;
  }

  /// Gives the dividend's symbols longer steps, one after another, until the remainder is the same for all their
  /// values.
  bool split_by_colour(const state& now, const division& made) {
    for (const affine::term& t : made.dividend.terms) {
      const progression moves = now.facts.progression_of({0, {t}});
      const wide ways = made.divisor / greatest_common_divisor(moves.step, made.divisor);
      if (ways == 1) continue;
      if (!may_split(ways)) return false;
      const wide step = now.facts.step_of(t.of);
      for (wide k = 0; k < ways; ++k) {
        state next = now;
        next.facts.certain = false;
        next.facts.narrow_to_steps(t.of, {now.facts.range_of(t.of).low + k * step, ways * step});
        if (next.facts.reachable) narrow_division(next.facts, made);
        if (next.facts.reachable && !split_by_colour(next, made)) follow(std::move(next));
      }
      return true;
    }
    return false;
  }

  static void narrow_to_form(path_facts& facts, symbol s, const affine& value) {
    facts.narrow(s, facts.bounds(value));
    facts.narrow_to_steps(s, facts.progression_of(value));
  }

  static void narrow_division(path_facts& facts, const division& made) {
    const value_range range = facts.bounds(made.dividend);
    facts.narrow(made.quotient, {divide_down(range.low, made.divisor), divide_down(range.high, made.divisor)});
    const value_range quotients = facts.range_of(made.quotient);
    if (quotients.low == quotients.high)
      return narrow_to_form(facts, made.remainder, made.dividend.shifted(-quotients.low * made.divisor));
    const progression dividends = facts.progression_of(made.dividend);
    facts.narrow_to_steps(made.remainder, {dividends.start, greatest_common_divisor(dividends.step, made.divisor)});
  }

  void narrow_result(path_facts& facts, const task& done) const {
    if (const division* made = division_of(done.of)) return narrow_division(facts, *made);
    narrow_to_form(facts, done.of, done.value);
  }

  void narrow_operands(path_facts& facts, const task& done) const {
    const division* made = division_of(done.of);
    const affine& operand = made != nullptr ? made->dividend : done.value;
    const value_range range = facts.bounds(made != nullptr ? made->recombined() : affine::of(done.of));
    facts.assume(operand.shifted(-range.low));
    if (facts.reachable) facts.assume(affine{range.high}.minus(operand));
  }

  /// The form without the symbols that have only one value.
  static affine folded(affine form, const path_facts& facts) {
    std::erase_if(form.terms, [&](const affine::term& t) {
      const value_range range = facts.range_of(t.of);
      if (range.low == range.high) form.constant += t.coefficient * range.low;
      return range.low == range.high;
    });
    return form;
  }

  /// The index in the operands' terms, which may show that a store is certain. A value with several symbols stays as it
  /// is, since its own range is narrower than the sum of theirs.
  [[nodiscard]] affine in_operands(const state& now) const {
    affine form = index_;
    for (std::size_t k = now.closed.size(); k-- > 0;) {
      const task& done = now.closed[k];
      const division* made = division_of(done.of);
      const symbol result = made != nullptr ? made->remainder : done.of;
      const affine value = folded(
          made != nullptr ? made->dividend.plus(affine::of(made->quotient), -made->divisor) : done.value, now.facts);
      if (value.terms.size() > 1 || (made != nullptr && value.coefficient(made->quotient) != 0) || !value.manageable())
        continue;
      affine replaced = form.plus(value.minus(affine::of(result)), form.coefficient(result));
      if (replaced.manageable()) form = std::move(replaced);
    }
    return folded(std::move(form), now.facts);
  }

  /// The index with a flat position as its row and column, since those are what has a colour.
  [[nodiscard]] affine in_rows_and_columns(const state& now) const {
    affine form = index_;
    for (const task& done : now.closed) {
      const division* made = division_of(done.of);
      if (made == nullptr) continue;
      const wide step = now.facts.progression_of(made->dividend).step;
      const affine::term& first = made->dividend.terms.front();
      const wide factor = form.coefficient(first.of) / first.coefficient;
      if (step == 0 || made->divisor % step != 0) continue;
      const affine rest = form.plus(made->dividend, -factor);
      if (rest.terms.size() + made->dividend.terms.size() != form.terms.size()) continue;
      affine replaced = rest.plus(made->recombined(), factor);
      if (replaced.manageable()) form = std::move(replaced);
    }
    return form;
  }

  // What a case says of one result passes through its operands to the others, as from i / w % h to i / (w * h).
  void finish(state& now) {
    path_facts& facts = now.facts;
    for (std::size_t k = now.closed.size(); k-- > 0 && facts.reachable;) narrow_operands(facts, now.closed[k]);
    for (std::size_t k = 0; k < now.closed.size() && facts.reachable; ++k) narrow_result(facts, now.closed[k]);
    if (!facts.reachable) return;
    if (how_ != splitting::by_colour) return visit_(in_operands(now), facts);
    for (const auto& [condition, holds] : facts.colour_tests) {
      if (values_.decide_again(condition, facts) == !holds) return;
    }
    visit_(in_rows_and_columns(now), facts);
  }

  symbolic_values& values_;
  const affine& index_;
  const splitting how_;
  const support::function_ref<void(const affine&, const path_facts&)> visit_;
  wide splits_left_;
};

}  // namespace

void for_each_case(symbolic_values& values, const affine& index, const path_facts& path, splitting how,
                   support::function_ref<void(const affine&, const path_facts&)> visit) {
  case_search(values, index, how, visit).run(path);
}

}  // namespace yoke::ir
