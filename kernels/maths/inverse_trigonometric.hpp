#pragma once

#include "maths/support.hpp"

namespace yoke::maths {

/// `quarters` π/2 + `rest`, for 0, 1 or 2 quarters.
template <class T>
var<T> add_quarter_turns(const var<T>& quarters, const var<T>& rest) {
  return fma(quarters, constants<T>::half_pi[0], fma(quarters, constants<T>::half_pi[1], rest));
}

/// asin a for a up to ½, and acos a = 2 asin √((1 - a) / 2) above.
template <class T>
var<T> nearer_angle(const var<T>& a) {
  const boolean small = a <= T{0.5};
  const var<T> square = select(small, a * a, fma(a, T{-0.5}, T{0.5}));
  const var<T> root = select(small, a, T{2} * sqrt(square));
  return fma(polynomial(square, constants<T>::asin) * square, root, root);
}

template <class T>
var<T> inverse_sine(const var<T>& x) {
  const var<T> angle = nearer_angle<T>(abs(x));
  return copysign(select(abs(x) <= T{0.5}, angle, add_quarter_turns<T>(T{1}, -angle)), x);
}

template <class T>
var<T> inverse_cosine(const var<T>& x) {
  const var<T> angle = copysign(nearer_angle<T>(abs(x)), x);
  const boolean small = abs(x) <= T{0.5};
  return add_quarter_turns<T>(select(small, T{1}, select(x < T{0}, T{2}, T{0})), select(small, -angle, angle));
}

/// The angle to the nearest axis, then its reflections.
template <class T>
var<T> angle_of(const var<T>& y, const var<T>& x) {
  const var<T> across = abs(x);
  const var<T> up = abs(y);
  const boolean steep = up > across;
  // Two zeros and two infinities have no quotient.
  const var<T> slope =
      select(up == across, select(up == T{0}, T{0}, T{1}), select(steep, across, up) / select(steep, up, across));
  const var<T> square = slope * slope;
  const var<T> angle = fma(polynomial(square, constants<T>::atan) * square, slope, slope);
  const boolean left = copysign(T{1}, x) < T{0};
  const var<T> quarters = select(steep, T{1}, select(left, T{2}, T{0}));
  return copysign(add_quarter_turns<T>(quarters, select(steep != left, -angle, angle)), y);
}

template <class T>
var<T> inverse_tangent(const var<T>& x) {
  return angle_of<T>(x, T{1});
}

}  // namespace yoke::maths
