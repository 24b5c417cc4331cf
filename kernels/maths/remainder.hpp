#pragma once

#include "maths/support.hpp"

namespace yoke::maths {

/// Long division, in digits so short that a quotient is at most one too large. Every step is exact.
template <class T>
var<T> remainder_towards_zero(const var<T>& x, const var<T>& y) {
  using f = format<T>;
  constexpr auto radix = static_cast<T>(typename f::word{1} << (f::fraction_bits - 1));
  const boolean defined = abs(x) < f::infinity() && abs(y) > T{0};
  const boolean divides = defined && abs(x) >= abs(y);
  const var<T> divisor = select(divides, abs(y), T{1});
  var<T> rest = select(divides, abs(x), T{0});

  var<T> place = divisor;
  while_([&] { return place * radix <= rest; }, [&] { place *= radix; });
  while_([&] { return rest >= divisor; },
         [&] {
           rest = fma(-trunc(rest / place), place, rest);
           rest = select(rest < T{0}, rest + place, rest);
           place *= 1 / radix;
         });
  return select(divides, copysign(rest, x), select(defined, x, f::quiet_NaN()));
}

}  // namespace yoke::maths
