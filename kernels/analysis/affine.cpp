#include "analysis/affine.hpp"

#include <algorithm>

namespace yoke::ir {
namespace {

bool have_opposite_terms(const affine& a, const affine& b) {
  return std::equal(a.terms.begin(), a.terms.end(), b.terms.begin(), b.terms.end(),
                    [](const auto& x, const auto& y) { return x.of == y.of && x.coefficient == -y.coefficient; });
}

}  // namespace

wide affine::coefficient(symbol s) const {
  const auto found = std::find_if(terms.begin(), terms.end(), [&](const term& t) { return t.of == s; });
  return found == terms.end() ? 0 : found->coefficient;
}

bool affine::manageable() const {
  constexpr std::size_t most_terms = 24;
  return terms.size() <= most_terms && magnitude(constant) <= wide{1} << 70 &&
         std::all_of(terms.begin(), terms.end(),
                     [](const term& t) { return magnitude(t.coefficient) <= largest_coefficient; });
}

bool affine::moves_in_steps_of(wide divisor) const {
  return std::all_of(terms.begin(), terms.end(), [&](const term& t) { return t.coefficient % divisor == 0; });
}

affine affine::plus(const affine& other, wide factor) const {
  affine sum{constant + factor * other.constant, terms};
  for (const term& added : other.terms) {
    const auto at = std::find_if(sum.terms.begin(), sum.terms.end(), [&](const term& t) { return t.of >= added.of; });
    if (at != sum.terms.end() && at->of == added.of) {
      at->coefficient += factor * added.coefficient;
    } else {
      sum.terms.insert(at, {added.of, factor * added.coefficient});
    }
  }
  std::erase_if(sum.terms, [](const term& t) { return t.coefficient == 0; });
  return sum;
}

value_range path_facts::range_of(symbol s) const {
  for (const auto& [which, range] : narrowed_) {
    if (which == s) return range.meet((*symbols_)[s].range);
  }
  return (*symbols_)[s].range;
}

value_range path_facts::plain_bounds(const affine& form) const {
  value_range sum{form.constant, form.constant};
  for (const auto& [s, coefficient] : form.terms) {
    const value_range range = range_of(s);
    sum.low += coefficient * (coefficient > 0 ? range.low : range.high);
    sum.high += coefficient * (coefficient > 0 ? range.high : range.low);
  }
  return sum;
}

// Adding a positive multiple of a constraint cannot lower a form's value, but it may cancel the symbols that make its
// bound loose.
wide path_facts::highest(affine form) const {
  wide best = plain_bounds(form).high;
  wide stated = best;
  for (const affine& constraint : constraints_) {
    if (have_opposite_terms(constraint, form)) stated = std::min(stated, form.constant + constraint.constant);
  }
  for (const affine& constraint : constraints_) {
    for (const auto& [s, coefficient] : constraint.terms) {
      const wide own = form.coefficient(s);
      if (own == 0 || own % coefficient != 0 || own / coefficient > 0) continue;
      affine candidate = form.plus(constraint, -own / coefficient);
      if (!candidate.manageable() || plain_bounds(candidate).high >= best) continue;
      best = plain_bounds(candidate).high;
      form = std::move(candidate);
      break;
    }
  }
  return std::min(best, stated);
}

value_range path_facts::bounds(const affine& form) const {
  if (constraints_.empty()) return plain_bounds(form);
  return {-highest(affine{}.minus(form)), highest(form)};
}

bool path_facts::all_free(const affine& form) const {
  return std::all_of(form.terms.begin(), form.terms.end(),
                     [&](const affine::term& t) { return (*symbols_)[t.of].free; });
}

wide path_facts::step_of(symbol s) const {
  for (const auto& [which, values] : steps_) {
    if (which == s) return values.step;
  }
  return 1;
}

progression path_facts::progression_of(const affine& form) const {
  progression values{form.constant, 0};
  for (const auto& [s, coefficient] : form.terms) {
    const value_range range = range_of(s);
    values.start += coefficient * range.low;
    if (range.low < range.high) values.step = greatest_common_divisor(magnitude(coefficient) * step_of(s), values.step);
  }
  return values;
}

void path_facts::narrow_to_steps(symbol s, const progression& to) {
  if (to.step == 0) return narrow(s, {to.start, to.start});
  const wide known = step_of(s);
  if ((to.start - range_of(s).low) % greatest_common_divisor(known, to.step) != 0) reachable = false;
  // Only one step is kept, so a new one must be a multiple of the old.
  if (!reachable || to.step == known || to.step % known != 0) return;
  std::erase_if(steps_, [&](const auto& entry) { return entry.first == s; });
  steps_.emplace_back(s, to);
  narrow(s, range_of(s));
}

void path_facts::narrow(symbol s, const value_range& to) {
  value_range range = range_of(s).meet(to);
  for (const auto& [which, values] : steps_) {
    if (which != s) continue;
    range = {values.start + divide_up(range.low - values.start, values.step) * values.step,
             values.start + divide_down(range.high - values.start, values.step) * values.step};
  }
  if (range.empty()) {
    reachable = false;
    return;
  }
  std::erase_if(narrowed_, [&](const auto& entry) { return entry.first == s; });
  narrowed_.emplace_back(s, range);
}

void path_facts::assume(const affine& form, unsigned depth) {
  constexpr std::size_t most_constraints = 32;
  constexpr unsigned deepest = 4;
  if (!form.manageable()) {
    certain = false;
    return;
  }
  const value_range known = bounds(form);
  if (known.high < 0) reachable = false;
  if (known.low >= 0 || !reachable) return;

  const wide slack = plain_bounds(form).high;
  for (const auto& [s, coefficient] : form.terms) {
    const value_range range = range_of(s);
    const wide room = slack / magnitude(coefficient);
    narrow(s, coefficient > 0 ? value_range{range.high - room, range.high} : value_range{range.low, range.low + room});
  }
  if (form.terms.size() > 1 || !all_free(form)) certain = false;
  if (form.terms.size() > 1 && constraints_.size() < most_constraints) constraints_.push_back(form);

  // k < min(a, b) also says k < a and k < b.
  for (const auto& [s, coefficient] : form.terms) {
    if (depth == deepest) break;
    for (const affine& limit : coefficient > 0 ? (*symbols_)[s].at_most : (*symbols_)[s].at_least) {
      assume(form.plus(limit.minus(affine::of(s)), coefficient), depth + 1);
    }
  }
}

}  // namespace yoke::ir
