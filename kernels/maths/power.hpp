#pragma once

#include "maths/exponential.hpp"
#include "maths/logarithm.hpp"
#include "maths/twofold.hpp"

namespace yoke::maths {

/// log x with about ten bits more than a T holds, which is how many the exponential may magnify. x is positive.
template <class T>
twofold<T> fine_logarithm(const var<T>& x) {
  using c = constants<T>;
  const auto [n, d] = split_exponent(x);
  const twofold<T> divisor = ordered_sum<T>(T{2}, d);
  const var<T> reciprocal = T{1} / divisor.high;
  const var<T> rough = d * reciprocal;
  const twofold<T> s{rough, fma(-rough, divisor.low, fma(-rough, divisor.high, d)) * reciprocal};

  // 2 atanh s = 2s + s³ (2/3 + s² p(s²)).
  const twofold<T> square = product(s, s);
  const var<T> higher = fma(square.high, polynomial(square.high, c::fine_log), c::two_thirds[1]);
  const twofold<T> rest = product(product(square, s), ordered_sum<T>(c::two_thirds[0], higher));
  const twofold<T> near_one = ordered_sum<T>(s.high + s.high, rest.high);
  const twofold<T> whole = exact_product<T>(n, c::ln2[0]);
  const twofold<T> sum = ordered_sum(whole.high, near_one.high);
  return ordered_sum<T>(sum.high, sum.low + (fma(n, c::ln2[1], whole.low) + near_one.low + fma(T{2}, s.low, rest.low)));
}

/// exp x, so close before its last rounding that a result which a T can hold comes out exactly.
template <class T>
var<T> fine_exponential(const twofold<T>& x) {
  using f = format<T>;
  using c = constants<T>;
  const var<T> bounded = clamp(x.high, -exp_limit<T>, exp_limit<T>);
  const var<T> low = select(abs(x.high) < exp_limit<T>, x.low, T{0});
  const var<T> sum = fma(bounded, std::numbers::log2e_v<T>, f::rounder);
  const var<T> n = sum - f::rounder;
  const twofold<T> r = exact_sum<T>(fma(n, -c::ln2[0], bounded), fma(n, -c::ln2[1], low));
  const twofold<T> leading = ordered_sum<T>(T{1}, r.high);
  const var<T> rest = fma(polynomial(r.high, c::expm1) * r.high, r.high, fma(r.low, leading.high, leading.low));
  return scale<T>(leading.high + rest, sum);
}

/// exp(y log |x|), with the special cases of C's pow.
template <class T>
var<T> power(const var<T>& x, const var<T>& y) {
  using f = format<T>;
  const var<T> base = abs(x);
  const twofold<T> logarithm_of_base = fine_logarithm(base);
  const twofold<T> exponent = exact_product(y, logarithm_of_base.high);
  var<T> result = fine_exponential<T>({exponent.high, fma(y, logarithm_of_base.low, exponent.low)});

  const boolean extreme = base == T{0} || base == f::infinity();
  result = select(extreme, select((base == T{0}) == (y < T{0}), f::infinity(), T{0}), result);
  result = select(base == T{1}, T{1}, result);
  const boolean whole = trunc(y) == y;
  const var<T> half = y * T{0.5};
  result = select(whole && trunc(half) != half, copysign(result, x), result);
  result = select(isnan(x) || isnan(y) || (x < T{0} && !extreme && !whole), f::quiet_NaN(), result);
  return select(y == T{0} || x == T{1}, T{1}, result);
}

}  // namespace yoke::maths
