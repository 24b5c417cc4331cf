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

bool divides_every_term(wide divisor, const affine& form) {
  return std::all_of(form.terms.begin(), form.terms.end(), [&](const auto& t) { return t.coefficient % divisor == 0; });
}

wide greatest_common_divisor(wide a, wide b) { return b == 0 ? a : greatest_common_divisor(b, a % b); }

}  // namespace

symbolic_values::symbolic_values(const function& kernel, const bindings& bound, const box& items)
    : kernel_(kernel), bound_(bound), forms_(kernel.size()), truths_(kernel.size()) {
  for (unsigned d = 0; d < dimensions; ++d) add_symbol({{items.first[d], items.last[d] - 1}, true});
}

symbol symbolic_values::add_symbol(symbol_info info) {
  symbols_.push_back(std::move(info));
  return static_cast<symbol>(symbols_.size() - 1);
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
    affine joined = form.plus(d->dividend, factor).plus({0, {{d->quotient, d->divisor}, {d->remainder, 1}}}, -factor);
    if (joined.manageable()) form = std::move(joined);
  }
  return form;
}

void symbolic_values::define(id at, const path_facts& path) {
  const instruction& in = kernel_[at];
  if (in.type == scalar::boolean) truths_[at] = truth(in, path);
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
      if (kernel_[in.a].type == scalar::boolean) return unknown({0, 1});
      if (is_float(kernel_[in.a].type)) break;
      return size_of(in.type) <= size_of(kernel_[in.a].type) ? forms_[in.a] : exact(in.a, path);
    case op::column: return forms_[in.a];
    case op::add: return forms_[in.a].plus(forms_[in.b]);
    case op::subtract: return forms_[in.a].minus(forms_[in.b]);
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

affine symbolic_values::quotient_or_remainder(const instruction& in, const path_facts& path) {
  const affine dividend = exact(in.a, path);
  const value_range range = path.bounds(dividend);
  const affine right = exact(in.b, path);
  if (in.code == op::shift_right && right.terms.empty()) {
    return divide(dividend, wide{1} << (right.constant & (bits_of(in.type) - 1)), false, path);
  }
  if (in.code != op::shift_right && right.terms.empty() && right.constant > 0 && range.low >= 0) {
    return divide(dividend, right.constant, in.code == op::remainder, path);
  }
  // Neither result is further from zero than the dividend, and only a negative divisor changes the sign.
  const value_range divisor = path.bounds(right);
  value_range result = range.hull({0, 0});
  if (in.code == op::divide && divisor.low < 0) result = result.hull({-result.high, -result.low});
  if (in.code == op::remainder && divisor.low > 0) result = result.meet({1 - divisor.high, divisor.high - 1});
  return unknown(result);
}

// Rounds down.
affine symbolic_values::divide(const affine& dividend, wide divisor, bool remainder, const path_facts& path) {
  if (divides_every_term(divisor, dividend)) {
    affine quotient{divide_down(dividend.constant, divisor), dividend.terms};
    for (affine::term& t : quotient.terms) t.coefficient /= divisor;
    return remainder ? affine{dividend.constant - quotient.constant * divisor} : quotient;
  }
  // (8 k + 3) % 32 is 8 (k % 4) + 3.
  wide common = divisor;
  for (const affine::term& t : dividend.terms) common = greatest_common_divisor(common, magnitude(t.coefficient));
  if (common > 1 && common <= largest_coefficient) {
    const affine part = divide(divide(dividend, common, false, path), divisor / common, remainder, path);
    return remainder ? divide(dividend, common, true, path).plus(part, common) : part;
  }
  const value_range range = path.bounds(dividend);
  const value_range quotients{divide_down(range.low, divisor), divide_down(range.high, divisor)};
  if (quotients.low == quotients.high)
    return remainder ? dividend.shifted(-quotients.low * divisor) : affine{quotients.low};
  if (divisor > largest_coefficient) return unknown(remainder ? value_range{0, divisor - 1} : quotients);

  auto found = std::find_if(divisions_.begin(), divisions_.end(), [&](const division& d) {
    return d.divisor == divisor && d.dividend == dividend && quotients.within(symbols_[d.quotient].range);
  });
  if (found == divisions_.end()) {
    constexpr std::size_t most_divisions = 64;
    if (divisions_.size() == most_divisions) divisions_.pop_back();
    found = divisions_.insert(divisions_.end(),
                              {dividend, divisor, add_symbol({quotients}), add_symbol({{0, divisor - 1}})});
    if (path_facts(symbols_).bounds(dividend).low >= 0) symbols_[found->remainder].at_most = {dividend};
  }
  return affine::of(remainder ? found->remainder : found->quotient);
}

affine symbolic_values::masked(const instruction& in, const path_facts& path) {
  value_range result = value_range::of(in.type);
  for (const auto& [value, mask] : {std::pair(in.a, in.b), std::pair(in.b, in.a)}) {
    const value_range range = path.bounds(exact(mask, path));
    if (range.low < 0) continue;
    if (range.low == range.high && std::has_single_bit(static_cast<std::uint64_t>(range.low + 1))) {
      return divide(forms_[value], range.low + 1, true, path);
    }
    result = result.meet({0, range.high});
  }
  return unknown(result);
}

// (row << 5) | col is a sum, if col is below 32.
affine symbolic_values::joined_bits(const instruction& in, const path_facts& path) {
  for (const auto& [high, low] : {std::pair(in.a, in.b), std::pair(in.b, in.a)}) {
    const std::optional<affine> small = fitted(forms_[low], in.type, path);
    if (!small || !path.bounds(*small).within({0, largest_coefficient})) continue;
    const wide unit = wide{1} << std::bit_width(static_cast<std::uint64_t>(path.bounds(*small).high));
    const affine& form = forms_[high];
    if (form.constant % unit == 0 && divides_every_term(unit, form)) return form.plus(*small);
  }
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
  if (lesser)
    return affine::of(add_symbol({.range = {std::min(x.low, y.low), std::min(x.high, y.high)}, .at_most = {a, b}}));
  return affine::of(add_symbol({.range = {std::max(x.low, y.low), std::max(x.high, y.high)}, .at_least = {a, b}}));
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
    if (range && forms_[chosen] != form) return unknown(range->hull(own));
    range = own;
    form = forms_[chosen];
  }
  return form;
}

}  // namespace yoke::ir
