#pragma once

// Numbers of twice the precision, for the steps whose errors a function would magnify.

#include "maths/support.hpp"

namespace yoke::maths {

/// `high + low`, where `low` is at most a few of `high`'s last places.
template <class T>
struct twofold {  // NOLINT(bugprone-exception-escape): its moves are not noexcept.
  var<T> high;
  var<T> low;
};

/// a + b with no error (Knuth).
template <class T>
twofold<T> exact_sum(const var<T>& a, const var<T>& b) {
  const var<T> sum = a + b;
  const var<T> from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

/// The same in fewer steps, where `large` is 0 or at least as large as `small` (Dekker).
template <class T>
twofold<T> ordered_sum(const var<T>& large, const var<T>& small) {
  const var<T> sum = large + small;
  return {sum, small - (sum - large)};
}

/// a b with no error, unless it underflows.
template <class T>
twofold<T> exact_product(const var<T>& a, const var<T>& b) {
  const var<T> rounded = a * b;
  return {rounded, fma(a, b, -rounded)};
}

template <class T>
twofold<T> product(const twofold<T>& a, const twofold<T>& b) {
  const twofold<T> leading = exact_product(a.high, b.high);
  return {leading.high, fma(a.high, b.low, fma(a.low, b.high, leading.low))};
}

template <class T>
twofold<T> sum_of(const twofold<T>& a, const twofold<T>& b) {
  const twofold<T> leading = exact_sum(a.high, b.high);
  return {leading.high, leading.low + (a.low + b.low)};
}

template <class T>
twofold<T> quotient(const twofold<T>& a, const var<T>& b) {
  const var<T> rounded = a.high / b;
  return {rounded, (fma(-rounded, b, a.high) + a.low) / b};
}

}  // namespace yoke::maths
