// The part of symbolic_values that follows quotients, remainders and masks.

#include <algorithm>
#include <bit>

#include "analysis/symbolic_values.hpp"

namespace yoke::ir {

affine symbolic_values::quotient_or_remainder(const instruction& in, const path_facts& path) {
  const affine dividend = exact(in.a, path);
  const value_range range = path.bounds(dividend);
  const affine right = exact(in.b, path);
  if (in.code == op::shift_right && right.terms.empty()) {
    return divide(dividend, wide{1} << (right.constant & (bits_of(in.type) - 1)), false, path);
  }
  if (in.code != op::shift_right && right.terms.empty() && right.constant > 0) {
    const wide divisor = right.constant;
    if (in.code == op::remainder && range.low >= 0) {
      // A power of two divides the type's size, so it does not matter if the dividend has wrapped.
      const bool has_wrapped =
          dividend.terms != forms_[in.a].terms && std::has_single_bit(static_cast<std::uint64_t>(divisor));
      return divide(divisor == 2 ? same_in_parity(in.a) : has_wrapped ? forms_[in.a] : dividend, divisor, true, path);
    }
    if (range.low >= 0) return divide(dividend, divisor, false, path);
    if (in.code == op::remainder && traits_of(dividend).is_regular)
      return signed_remainder(dividend, divisor, in.type, path);
  }
  // Neither result is further from zero than the dividend, and only a negative divisor changes the sign.
  const value_range divisor = path.bounds(right);
  value_range result = range.hull({0, 0});
  if (in.code == op::divide && divisor.low < 0) result = result.hull({-result.high, -result.low});
  if (in.code == op::remainder && divisor.low > 0) result = result.meet({1 - divisor.high, divisor.high - 1});
  return unknown(result);
}

// C++ gives a remainder its dividend's sign, which is why people write ((i - 1) % n + n) % n.
affine symbolic_values::signed_remainder(const affine& dividend, wide divisor, scalar type, const path_facts& path) {
  const value_range range = path.bounds(dividend);
  const value_range remainders{1 - divisor, divisor - 1};
  if (range.within(remainders)) return dividend;
  affine below_zero =
      range.low > -divisor ? dividend : affine{}.minus(divide(affine{}.minus(dividend), divisor, true, path));
  return selected({none, {divide(dividend, divisor, true, path), std::move(below_zero)}, type, dividend},
                  range.hull({0, 0}).meet(remainders), false);
}

// Rounds down.
affine symbolic_values::divide(const affine& dividend, wide divisor, bool remainder, const path_facts& path) {
  if (dividend.moves_in_steps_of(divisor)) {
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
    define_division(*found, range);
  }
  return affine::of(remainder ? found->remainder : found->quotient);
}

void symbolic_values::define_division(const division& made, const value_range& dividends) {
  const value_traits traits = traits_of(made.dividend);
  const wide largest = wide{1} << 64;
  if (!traits.is_regular || !dividends.within({-largest, largest})) return;
  symbol_info& quotient = symbols_[made.quotient];
  symbol_info& remainder = symbols_[made.remainder];
  quotient.definition = remainder.definition = add_definition(made);
  quotient.traits = traits;
  remainder.traits = traits.with({true, dividends.high - dividends.low + 1 < made.divisor, made.gives_colours()});
}

// i - i / w * w is i % w.
affine symbolic_values::difference(const instruction& in) const {
  affine form = forms_[in.a].minus(forms_[in.b]);
  for (const affine::term& t : forms_[in.b].terms) {
    const division* made = std::get_if<division>(definition_of(t.of));
    if (made == nullptr || t.of != made->quotient || t.coefficient != made->divisor) continue;
    const affine rest = form.minus(made->dividend).plus(affine::of(t.of), made->divisor);
    if (rest.terms.size() + made->dividend.terms.size() < form.terms.size())
      return rest.plus(affine::of(made->remainder));
  }
  return form;
}

// The lowest bit of row ^ col is that of row + col.
affine symbolic_values::same_in_parity(id at, unsigned depth) const {
  constexpr unsigned deepest = 4;
  const instruction& in = kernel_[at];
  if (depth == deepest || traits_of(forms_[at]).is_regular) return forms_[at];
  if (in.code == op::cast && is_integer(kernel_[in.a].type)) return same_in_parity(in.a, depth + 1);
  if (in.code != op::bit_xor && in.code != op::add) return forms_[at];
  const affine sum = same_in_parity(in.a, depth + 1).plus(same_in_parity(in.b, depth + 1));
  return sum.manageable() && traits_of(sum).is_regular ? sum : forms_[at];
}

affine symbolic_values::masked(const instruction& in, const path_facts& path) {
  value_range result = value_range::of(in.type);
  for (const auto& [value, mask] : {std::pair(in.a, in.b), std::pair(in.b, in.a)}) {
    const value_range range = path.bounds(exact(mask, path));
    if (range.low < 0) continue;
    if (range.low == range.high && std::has_single_bit(static_cast<std::uint64_t>(range.low + 1))) {
      return divide(range.low == 1 ? same_in_parity(value) : forms_[value], range.low + 1, true, path);
    }
    result = result.meet({0, range.high});
  }
  return unknown(result);
}

}  // namespace yoke::ir
