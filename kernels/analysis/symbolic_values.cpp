#include "analysis/symbolic_values.hpp"

#include <algorithm>
#include <bit>

#include "ir/evaluate.hpp"

namespace yoke::ir {
namespace {

/// The congruent number nearest to zero, so that adding size_t(-1) is subtracting 1.
affine constant_form(scalar type, std::uint64_t bits) {
  const unsigned spare = 64 - bits_of(type);
  return {static_cast<std::int64_t>(bits << spare) >> spare};
}

}  // namespace

symbolic_values::symbolic_values(const function& kernel, const bindings& bound, const box& items)
    : kernel_(kernel), bound_(bound), forms_(kernel.size()), truths_(kernel.size()), test_traits_(kernel.size()) {
  for (unsigned d = 0; d < dimensions; ++d)
    add_symbol({.range = {items.first[d], items.last[d] - 1}, .free = true, .traits = {.is_regular = true}});
}

symbol symbolic_values::add_symbol(symbol_info info) {
  symbols_.push_back(std::move(info));
  return static_cast<symbol>(symbols_.size() - 1);
}

std::uint32_t symbolic_values::add_definition(definition made) {
  definitions_.push_back(std::make_unique<const definition>(std::move(made)));
  return static_cast<std::uint32_t>(definitions_.size() - 1);
}

const symbolic_values::definition* symbolic_values::definition_of(symbol s) const {
  return symbols_[s].definition ? definitions_[*symbols_[s].definition].get() : nullptr;
}

value_traits symbolic_values::traits_of(const affine& form) const {
  value_traits traits{.is_regular = true};
  for (const affine::term& t : form.terms) traits = traits.with(symbols_[t.of].traits);
  return traits;
}

affine symbolic_values::selected(selection made, const value_range& range, bool are_apart) {
  const value_traits test = made.condition == none ? traits_of(made.sign) : test_traits_[made.condition];
  value_traits traits = test.with(traits_of(made.values[0])).with(traits_of(made.values[1]));
  if (!traits.is_regular) return unknown(range);
  traits.has_gaps = traits.has_gaps || are_apart;
  return affine::of(add_symbol({.range = range, .traits = traits, .definition = add_definition(std::move(made))}));
}

std::optional<affine> symbolic_values::fitted(const affine& form, scalar type, const path_facts& path) {
  const value_range range = path.bounds(form);
  const wide turns = (range.low - lowest_of(type)) >> bits_of(type);
  const wide shift = turns * (wide{1} << bits_of(type));
  if (range.high - shift > highest_of(type)) return std::nullopt;
  affine result = form.shifted(-shift);
  return result.manageable() ? std::optional(std::move(result)) : std::nullopt;
}

affine symbolic_values::exact(id at, const path_facts& path) {
  std::optional<affine> form = fitted(forms_[at], kernel_[at].type, path);
  return form ? std::move(*form) : unknown(value_range::of(kernel_[at].type));
}

affine symbolic_values::address(id at, const path_facts& path) {
  // A narrower index may be known not to wrap on this path, though it was widened where that was not known.
  const instruction& in = kernel_[at];
  const bool is_widened = in.code == op::cast && is_integer(kernel_[in.a].type) && size_of(kernel_[in.a].type) < 8;
  const std::optional<affine> narrow = is_widened ? fitted(forms_[in.a], kernel_[in.a].type, path) : std::nullopt;
  affine form = narrow ? *narrow : exact(at, path);
  // NOLINTNEXTLINE(modernize-loop-convert): clang 14 cannot compile std::views::reverse.
  for (auto d = divisions_.rbegin(); d != divisions_.rend(); ++d) {
    const wide factor = form.coefficient(d->remainder);
    if (factor == 0 || form.coefficient(d->quotient) != factor * d->divisor) continue;
    affine joined = form.plus(d->dividend, factor).plus(d->recombined(), -factor);
    if (joined.manageable()) form = std::move(joined);
  }
  return form;
}

void symbolic_values::define(id at, const path_facts& path) {
  const instruction& in = kernel_[at];
  if (in.type == scalar::boolean) {
    truths_[at] = truth(in, path);
    test_traits_[at] = truths_[at] ? value_traits{.is_regular = true} : traits_of_test(in);
  }
  if (!is_integer(in.type)) return;
  forms_[at] = compute(in, path);
  if (!forms_[at].manageable()) forms_[at] = unknown(value_range::of(in.type));
}

affine symbolic_values::compute(const instruction& in, const path_facts& path) {
  const auto fixed = [&](id at) { return at == none || (is_integer(kernel_[at].type) && forms_[at].terms.empty()); };
  const auto bits = [&](id at) {
    return at == none ? 0 : wrap(kernel_[at].type, static_cast<std::uint64_t>(forms_[at].constant));
  };
  if (is_pure(in.code) && in.code != op::lookup && in.a != none && fixed(in.a) && fixed(in.b)) {
    return constant_form(in.type, evaluate(in.code, in.type, kernel_[in.a].type, bits(in.a), bits(in.b)));
  }
  switch (in.code) {
    case op::constant: return constant_form(in.type, in.immediate);
    case op::argument: return constant_form(in.type, bound_.values[in.immediate]);
    case op::index: return affine::of(static_cast<symbol>(in.immediate));
    case op::cast:
      // A flag is there to be multiplied, as in i + 1 - n * (i == n - 1), which sets its two values apart.
      if (kernel_[in.a].type == scalar::boolean) return selected({in.a, {affine{1}, affine{0}}, in.type}, {0, 1}, true);
      if (is_float(kernel_[in.a].type)) break;
      return size_of(in.type) <= size_of(kernel_[in.a].type) ? forms_[in.a] : exact(in.a, path);
    case op::column: return forms_[in.a];
    case op::add: return forms_[in.a].plus(forms_[in.b]);
    case op::subtract: return difference(in);
    case op::negate: return affine{}.minus(forms_[in.a]);
    case op::bit_not: return affine{-1}.minus(forms_[in.a]);
    case op::multiply:
    case op::shift_left: return product(in, path);
    case op::divide:
    case op::remainder:
    case op::shift_right: return quotient_or_remainder(in, path);
    case op::bit_and: return masked(in, path);
    case op::bit_or:
    case op::bit_xor: return joined_bits(in, path);
    case op::min:
    case op::max: return extreme(in, path);
    case op::select: return choice(in, path);
    case op::countl_zero:
    case op::countr_zero:
    case op::popcount: return unknown({0, bits_of(in.type)});
    case op::abs: {
      const value_range range = path.bounds(exact(in.a, path));
      if (range.low >= 0) return forms_[in.a];
      return unknown({std::max<wide>(0, -range.high), std::max(-range.low, range.high)});
    }
    default: break;
  }
  return unknown(value_range::of(in.type));
}

affine symbolic_values::product(const instruction& in, const path_facts& path) {
  const affine* form = &forms_[in.a];
  const affine* other = &forms_[in.b];
  if (in.code == op::multiply && form->terms.empty()) std::swap(form, other);
  if (other->terms.empty()) {
    const wide factor =
        in.code == op::multiply ? other->constant : wide{1} << (other->constant & (bits_of(in.type) - 1));
    if (magnitude(factor) <= largest_coefficient) return affine{}.plus(*form, factor);
  } else if (in.code == op::multiply) {
    const value_range a = path.bounds(*form);
    const value_range b = path.bounds(*other);
    const value_range small{-(wide{1} << 32), wide{1} << 32};
    if (a.within(small) && b.within(small)) {
      const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
      return unknown({low, high});
    }
  }
  return unknown(value_range::of(in.type));
}

// (row << 5) | col is a sum, if col is below 32.
affine symbolic_values::joined_bits(const instruction& in, const path_facts& path) {
  for (const auto& [high, low] : {std::pair(in.a, in.b), std::pair(in.b, in.a)}) {
    const std::optional<affine> small = fitted(forms_[low], in.type, path);
    if (!small || !path.bounds(*small).within({0, largest_coefficient})) continue;
    const wide unit = wide{1} << std::bit_width(static_cast<std::uint64_t>(path.bounds(*small).high));
    const affine& form = forms_[high];
    if (form.constant % unit == 0 && form.moves_in_steps_of(unit)) return form.plus(*small);
  }
  const value_range both = path.bounds(forms_[in.a]).hull(path.bounds(forms_[in.b]));
  if (both.within({0, highest_of(in.type)}))
    return unknown({0, (wide{1} << std::bit_width(static_cast<std::uint64_t>(both.high))) - 1});
  return unknown(value_range::of(in.type));
}

affine symbolic_values::extreme(const instruction& in, const path_facts& path) {
  affine a = exact(in.a, path);
  affine b = exact(in.b, path);
  const bool lesser = in.code == op::min;
  const value_range gap = path.bounds(a.minus(b));
  if (gap.high <= 0) return lesser ? a : b;
  if (gap.low >= 0) return lesser ? b : a;
  const value_range x = path.bounds(a);
  const value_range y = path.bounds(b);
  symbol_info result{.range = lesser ? value_range{std::min(x.low, y.low), std::min(x.high, y.high)}
                                     : value_range{std::max(x.low, y.low), std::max(x.high, y.high)},
                     .traits = {.is_regular = traits_of(a).with(traits_of(b)).is_regular}};
  (lesser ? result.at_most : result.at_least) = std::vector{std::move(a), std::move(b)};
  return affine::of(add_symbol(std::move(result)));
}

affine symbolic_values::choice(const instruction& in, const path_facts& path) {
  std::optional<value_range> range;
  affine form;
  for (const bool side : {true, false}) {
    path_facts taken = path;
    assume(in.a, side, taken);
    if (!taken.reachable) continue;
    const id chosen = side ? in.b : in.c;
    const value_range own = taken.bounds(exact(chosen, taken));
    if (range && forms_[chosen] != form)
      return selected({in.a, {form, forms_[chosen]}, in.type}, range->hull(own), range->is_apart_from(own));
    range = own;
    form = forms_[chosen];
  }
  return form;
}

}  // namespace yoke::ir
