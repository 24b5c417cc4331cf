#pragma once

#include "maths/exponential.hpp"
#include "maths/twofold.hpp"

namespace yoke::maths {

/// For |x| up to 7/8.
template <class T>
var<T> erf_near_zero(const var<T>& x) {
  return fma(polynomial<T>(x * x, constants<T>::erf), x, x);
}

/// For x from ½ on. (1 + 2x) exp(x²) erfc x stays near 1, and is smooth in (x - 3) / (x + 3) (Shepherd and
/// Laframboise).
template <class T>
var<T> erfc_far_from_zero(const var<T>& unbounded) {
  // From here on the result rounds to 0.
  const var<T> x = min(unbounded, T{sizeof(T) == 4 ? 11 : 28});
  const var<T> excess = polynomial<T>((x - T{3}) / (x + T{3}), constants<T>::erfc);
  const var<T> reciprocal = T{1} / fma(T{2}, x, T{1});
  const var<T> quotient = fma(excess, reciprocal, reciprocal);
  const var<T> residue = (fma(T{-2} * x, quotient, T{1}) - quotient) + excess;
  const twofold<T> square = exact_product(x, x);
  const var<T> decay = exponential<T>(-square.high);
  return fma(decay, quotient, decay * fma(-quotient, square.low, residue * reciprocal));
}

template <class T>
var<T> error_function(const var<T>& x) {
  var<T> result = erf_near_zero(x);
  if_(abs(x) > T{0.875}, [&] { result = copysign(T{1} - erfc_far_from_zero<T>(abs(x)), x); });
  return result;
}

template <class T>
var<T> complementary_error_function(const var<T>& x) {
  const var<T> tail = erfc_far_from_zero<T>(abs(x));
  return select(abs(x) < T{0.5}, T{1} - erf_near_zero(x), select(x < T{0}, T{2} - tail, tail));
}

}  // namespace yoke::maths
