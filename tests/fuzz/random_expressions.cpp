#include "fuzz/random_expressions.hpp"

#include <limits>

namespace yoke::fuzz {
namespace {

using enum ir::op;

/// NaN payloads may differ between devices, so they must not reach a result's other bits.
expression without_nan(const expression& x) {
  return make(select, x.result(), {make(equal, x.result(), {x, x}), x, number(1)});
}

}  // namespace

expression number(std::int64_t value, scalar type) {
  return {op::constant, type, ir::wrap(type, static_cast<std::uint64_t>(value))};
}
expression make(op code, scalar type, std::vector<expression> operands) { return {code, type, 0, std::move(operands)}; }

random_expressions::random_expressions(random_kernel& kernel, std::uint64_t seed, bool with_doubles, bool with_floats)
    : kernel_(kernel), random_(seed), types_{scalar::boolean, scalar::i8,  scalar::u8,  scalar::i16, scalar::u16,
                                             scalar::i32,     scalar::i32, scalar::u32, scalar::i64, scalar::u64} {
  for (int k = 0; k < 3 && with_floats; ++k) types_.push_back(scalar::f32);
  for (int k = 0; k < 2 && with_doubles; ++k) types_.push_back(scalar::f64);

  kernel.rank = any_of<unsigned>({1, 1, 2, 2, 3});
  if (seed >= first_narrow_seed) {
    kernel.rank = any_of<unsigned>({2, 2, 3});
    const bool has_planes = kernel.rank == 3;
    kernel.range.first = {has_planes ? below(3) : 0, below(3), below(5) - 2};
    const ir::point extents{has_planes ? 1 + below(20) : 1, 1 + below(has_planes ? 5 : 70),
                            1 + below(one_in(4) ? 20 : 5)};
    for (unsigned d = 0; d < ir::dimensions; ++d) kernel.range.last[d] = kernel.range.first[d] + extents[d];
  } else if (kernel.rank == 1) {
    constexpr std::int64_t one = 1;
    const auto first =
        any_of<std::int64_t>({0, 0, 0, 7, -40, (one << 30) - 300, (one << 31) - 50, (one << 32) - 50, INT64_MAX - 300});
    kernel.range = {{0, 0, first}, {1, 1, first + 1 + below(250)}};
  } else {
    kernel.range.last = {kernel.rank == 3 ? 1 + below(3) : 1, 1 + below(10), 1 + below(70)};
  }
  const std::int64_t items = kernel.range.items();
  for (std::size_t k = 0; k < inputs + outputs; ++k) {
    scalar type = any_type();
    if (type == scalar::boolean) type = scalar::u8;
    kernel.arrays.push_back({type, items * (1 + below(3)), any_of<std::uint32_t>({1, 1, 1, 1, 2, 3, 11})});
    layouts_.push_back(below(5));
    if (k >= inputs) writable.push_back(k);
  }
}

scalar random_expressions::any_type() { return any_of(types_); }

expression random_expressions::any_operation(const std::vector<op>& codes, scalar type,
                                             std::vector<expression> operands) {
  return make(any_of(codes), type, std::move(operands));
}

expression random_expressions::constant(scalar type) {
  if (!ir::is_float(type)) {
    const auto edge = static_cast<std::int64_t>(one_in(2) ? ir::lowest_of(type) : ir::highest_of(type));
    return number(
        any_of<std::int64_t>({0, 1, -1, 2, below(40), below(300) - 100, edge, static_cast<std::int64_t>(random_())}),
        type);
  }
  using limits = std::numeric_limits<double>;
  const auto x = any_of<double>({0.0, -0.0, 0.5, -2.5, static_cast<double>(below(2000) - 1000) / 7, 3e9, -1e19, 1e-40,
                                 limits::infinity(), limits::quiet_NaN()});
  return {op::constant, type, type == scalar::f32 ? detail::to_bits(static_cast<float>(x)) : detail::to_bits(x)};
}

expression random_expressions::index(unsigned dimension) {
  if (dimension < ir::dimensions - kernel_.rank) return number(0);
  return make(subtract, scalar::i64, {{op::index, scalar::i64, dimension}, number(kernel_.range.first[dimension])});
}

expression random_expressions::position(bool transposed) {
  const auto type = any_of<scalar>({scalar::i64, scalar::i64, scalar::u64, scalar::i32, scalar::u32});
  expression sum = number(0);
  for (unsigned k = 0; k < ir::dimensions; ++k) {
    const unsigned d = transposed ? ir::dimensions - 1 - k : k;
    sum = make(add, type, {make(multiply, type, {sum, number(kernel_.range.extent(d))}), index(d)});
  }
  return sum;
}

expression random_expressions::bounded(std::int64_t count, int depth) {
  switch (below(5)) {
    case 0: return number(below(count));
    case 1: return make(remainder, scalar::u32, {value(depth), number(count)});
    case 2: return make(remainder, scalar::u64, {affine_index(), number(count)});
    default: {
      const auto type = any_of<scalar>({scalar::i32, scalar::i64});
      return make(min, type,
                  {make(max, type, {one_in(3) ? value(depth) : affine_index(), number(0)}), number(count - 1)});
    }
  }
}

/// Mostly 0, and otherwise enough to leave any array, also with the low 32 bits unchanged.
expression random_expressions::far_away(int depth) {
  const auto distance = any_of<std::int64_t>({-100'000, 100'000, std::int64_t{1} << 32, INT64_MIN});
  const expression key = one_in(2) ? position(false) : bounded(1000, depth);
  return make(select, scalar::i64,
              {make(equal, scalar::i64, {make(remainder, scalar::i64, {key, number(23)}), number(below(23))}),
               number(distance), number(0)});
}

expression random_expressions::own_index(std::size_t array, int depth) {
  const array_description& target = kernel_.arrays[array];
  if (goes_wrong(flaw::bad_indices)) return make(add, scalar::i64, {right_index(array, depth), far_away(depth)});
  return goes_wrong(flaw::races) ? bounded(target.count, depth) : right_index(array, depth);
}

expression random_expressions::right_index(std::size_t array, int depth) {
  const array_description& target = kernel_.arrays[array];
  if (target.is_private) return bounded(target.count, depth);
  const std::int64_t items = kernel_.range.items();
  const std::int64_t slots = target.count / items;
  const expression slot = one_in(2) ? number(below(slots)) : bounded(slots, depth);
  expression place = position(layouts_[array] == 0);
  if (layouts_[array] == 1) place = make(subtract, scalar::i64, {number(items - 1), place});
  if (layouts_[array] == 2) return make(add, scalar::i64, {make(multiply, scalar::i64, {place, number(slots)}), slot});
  return make(add, scalar::i64, {make(multiply, scalar::i64, {slot, number(items)}), place});
}

expression random_expressions::affine_index() {
  const auto type = any_of<scalar>({scalar::i64, scalar::i64, scalar::i32, scalar::u32, scalar::u64});
  expression sum = one_in(4) ? index(static_cast<unsigned>(below(3))) : position(one_in(5));
  if (one_in(6))
    sum = any_operation({divide, remainder, shift_right, bit_and, shift_left}, type, {sum, number(1 + below(7))});
  if (one_in(3)) sum = make(multiply, type, {sum, number(any_of<std::int64_t>({-1, 0, 2, 3, 9}))});
  if (!counters.empty() && !one_in(3)) {
    sum = make(add, type,
               {sum, make(multiply, type, {any_of(counters), number(any_of<std::int64_t>({1, 1, -1, 5, 64}))})});
  }
  if (!variables.empty() && one_in(8)) sum = make(add, type, {sum, any_of(variables)});
  return make(add, type, {sum, number(one_in(4) ? below(kernel_.range.items()) : below(7) - 3)});
}

expression random_expressions::load(std::size_t array, expression index) {
  return {op::load, kernel_.arrays[array].type, array, {std::move(index)}};
}

expression random_expressions::risky_load(expression& guard) {
  const auto array = static_cast<std::size_t>(below(inputs));
  const expression at = affine_index();
  const expression count = number(kernel_.arrays[array].count);
  guard = one_in(3) ? make(less, scalar::u64, {at, count})
                    : make(logical_and, scalar::boolean,
                           {make(less_equal, scalar::i64, {number(0), at}), make(less, scalar::i64, {at, count})});
  return load(array, at);
}

expression random_expressions::input_load(int depth) {
  const auto array = static_cast<std::size_t>(below(inputs));
  if (goes_wrong(flaw::bad_indices)) {
    const expression inside = bounded(kernel_.arrays[array].count, depth);
    return load(array, one_in(2) ? affine_index() : make(add, scalar::i64, {inside, far_away(depth)}));
  }
  const std::int64_t form = below(6);
  if (form < 2) return load(array, position(form == 0 && one_in(2)));
  if (form == 2) return load(array, bounded(kernel_.arrays[array].count, depth));
  expression guard;
  expression used = risky_load(guard);
  if (one_in(2)) used = make(max, used.type, {used, value(depth)});
  if (form == 3) return make(select, used.type, {guard, used, value(depth)});
  const expression outside = make(logical_not, scalar::boolean, {guard});
  if (form == 4) return make(select, used.type, {outside, value(depth), used});
  const expression test = make(less, used.type, {used, constant(used.type)});
  return one_in(2) ? make(logical_and, scalar::boolean, {guard, test})
                   : make(logical_or, scalar::boolean, {outside, test});
}

expression random_expressions::leaf(int depth) {
  switch (below(8)) {
    case 0: return constant(any_type());
    case 1: return {op::index, scalar::i64, static_cast<std::uint64_t>(2 - below(kernel_.rank))};
    case 2: return counters.empty() ? affine_index() : any_of(counters);
    case 3: {
      const std::size_t array = any_of(writable);
      return depth < -2 ? affine_index() : load(array, own_index(array, depth - 1));
    }
    case 4:
    case 5: return depth < -2 ? affine_index() : input_load(depth - 1);
    default: return variables.empty() ? constant(any_type()) : any_of(variables);
  }
}

expression random_expressions::operation(int depth) {
  scalar type = any_type();
  const auto next = [&] { return value(depth - 1); };
  switch (below(8)) {
    case 0: return make(cast, type, {next()});
    case 1: return make(select, type, {condition(depth - 1), next(), next()});
    case 2: return any_operation({min, max}, type, {next(), next()});
    default: break;
  }
  if (type == scalar::boolean) return condition(depth);
  // Flawed kernels are interpreted anew for each item, which would expand their calls each time.
  if (ir::is_float(type) && kernel_.allowed == flaw::none && one_in(24)) {
    const auto code = static_cast<op>(static_cast<int>(exp) + below(static_cast<int>(add) - static_cast<int>(exp)));
    if (code == ldexp) return make(code, type, {next(), make(cast, scalar::i32, {next()})});
    return code < fmod ? make(code, type, {next()}) : make(code, type, {next(), next()});
  }
  if (ir::is_float(type)) {
    const auto code = any_of<op>({add, add, subtract, multiply, multiply, divide, copysign, fma, negate, abs, floor,
                                  ceil, trunc, round, sqrt, bit_cast});
    if (code == bit_cast) return make(bit_cast, type, {make(cast, ir::unsigned_of(type), {next()})});
    if (code == copysign) return make(code, type, {next(), without_nan(make(cast, type, {next()}))});
    if (code == fma) return make(code, type, {next(), next(), next()});
    return code < add ? make(code, type, {next()}) : make(code, type, {next(), next()});
  }
  if (one_in(8)) {
    const auto code = any_of<op>({popcount, countl_zero, countr_zero, rotate_left, rotate_left, mul_hi, mul_hi});
    return code < add ? make(code, ir::unsigned_of(type), {next()}) : make(code, type, {next(), next()});
  }
  if (ir::size_of(type) < 4) type = scalar::i32;
  if (one_in(12) && types_.back() == scalar::f64) {
    return make(bit_cast, type,
                {without_nan(make(cast, ir::size_of(type) == 4 ? scalar::f32 : scalar::f64, {next()}))});
  }
  const auto code = any_of<op>({add, add, subtract, multiply, divide, remainder, bit_and, bit_or, bit_xor, shift_left,
                                shift_right, negate, bit_not, abs});
  return code < add ? make(code, type, {next()}) : make(code, type, {next(), one_in(3) ? constant(type) : next()});
}

expression random_expressions::value(int depth) { return depth <= 0 || one_in(5) ? leaf(depth) : operation(depth); }

expression random_expressions::condition(int depth) {
  const auto compare = any_of<op>({less, less, less_equal, equal, not_equal});
  switch (below(depth > 0 ? 8 : 5)) {
    case 0:
      return make(compare, scalar::i64,
                  {one_in(2) ? affine_index() : index(static_cast<unsigned>(below(3))), number(below(60))});
    case 1: return make(compare, scalar::i64, {number(below(5)), counters.empty() ? index(1) : any_of(counters)});
    case 2:
      return make(not_equal, scalar::u32,
                  {make(bit_and, scalar::u32, {value(depth - 1), number(1 + below(3))}), number(0)});
    case 3:
    case 4: {
      const scalar type = any_type();
      return make(compare, type == scalar::boolean ? scalar::i32 : type, {value(depth - 1), value(depth - 1)});
    }
    case 5: return make(logical_not, scalar::boolean, {condition(depth - 1)});
    default:
      return any_operation({logical_and, logical_or}, scalar::boolean, {condition(depth - 1), condition(depth - 1)});
  }
}

}  // namespace yoke::fuzz
