#pragma once

// Arithmetic and geometry on yoke::vec. Components follow C++'s promotions, and sums run from x to w. Each
// function takes plain vecs too, also outside a kernel, and its result is traced if any operand is.

#include <yoke/maths.hpp>
#include <yoke/vec.hpp>

namespace yoke {
namespace detail {

/// `componentwise`, with plain operands converted first, so that no compiler warns of that here.
template <class F, class A, class B>
constexpr auto combine_components(const F& f, const A& a, const B& b) {
  const auto one = [&]<class X, class Y>(const X& x, const Y& y) {
    if constexpr (traced<X> || traced<Y>) {
      return f(x, y);
    } else {
      return f(static_cast<common<X, Y>>(x), static_cast<common<X, Y>>(y));
    }
  };
  return componentwise(one, a, b);
}

template <class F, class T, std::size_t N, std::size_t Count = N>
constexpr T fold_components(const F& f, const vec<T, N>& v) {
  if constexpr (Count == 1) {
    return v.x;
  } else {
    return f(fold_components<F, T, N, Count - 1>(f, v), v[Count - 1]);
  }
}

template <class T, class U, std::size_t N>
constexpr vec<T, N>& assign_components(vec<T, N>& target, const vec<U, N>& value) {
  static_assert(traced<T> || !traced<U>,
                "a plain yoke::vec cannot take a traced value - declare it as yoke::vec<yoke::f32, 3> or the like");
  return target = value;
}

// The functions of maths.hpp need a kernel. These take plain numbers anywhere.
template <class X, class Y>
constexpr auto lesser_number(const X& x, const Y& y) {
  if constexpr (traced<X> || traced<Y>) {
    return yoke::min(x, y);
  } else {
    return y < x ? y : x;
  }
}
template <class X, class Y>
constexpr auto greater_number(const X& x, const Y& y) {
  if constexpr (traced<X> || traced<Y>) {
    return yoke::max(x, y);
  } else {
    return x < y ? y : x;
  }
}
template <class X>
auto absolute_number(const X& x) {
  if constexpr (traced<X>) {
    return yoke::abs(x);
  } else if constexpr (integer<X>) {
    return std::is_unsigned_v<X> || x > 0 ? +x : -x;
  } else {
    return static_cast<real<X>>(__builtin_fabs(x));
  }
}
template <class X>
auto square_root(const X& x) {
  if constexpr (traced<X>) {
    return yoke::sqrt(x);
  } else if constexpr (std::is_same_v<real<X>, float>) {
    return __builtin_sqrtf(x);
  } else {
    return __builtin_sqrt(static_cast<double>(x));
  }
}

}  // namespace detail

/// Each works on the components. Either operand may be a number.
template <class A, class B>
  requires detail::vec_operands<A, B>
constexpr auto operator+(const A& a, const B& b) {
  return detail::combine_components([](const auto& x, const auto& y) { return x + y; }, a, b);
}
template <class A, class B>
  requires detail::vec_operands<A, B>
constexpr auto operator-(const A& a, const B& b) {
  return detail::combine_components([](const auto& x, const auto& y) { return x - y; }, a, b);
}
template <class A, class B>
  requires detail::vec_operands<A, B>
constexpr auto operator*(const A& a, const B& b) {
  return detail::combine_components([](const auto& x, const auto& y) { return x * y; }, a, b);
}
template <class A, class B>
  requires detail::vec_operands<A, B>
constexpr auto operator/(const A& a, const B& b) {
  return detail::combine_components([](const auto& x, const auto& y) { return x / y; }, a, b);
}
template <class T, std::size_t N>
constexpr auto operator-(const vec<T, N>& a) {
  return componentwise([](const T& x) { return -x; }, a);
}

/// The whole result is computed before any component changes, so `v /= v.x` divides all by the same number.
template <class T, std::size_t N, class B>
  requires detail::vec_operands<vec<T, N>, B>
constexpr vec<T, N>& operator+=(vec<T, N>& a, const B& b) {
  return detail::assign_components(a, a + b);
}
template <class T, std::size_t N, class B>
  requires detail::vec_operands<vec<T, N>, B>
constexpr vec<T, N>& operator-=(vec<T, N>& a, const B& b) {
  return detail::assign_components(a, a - b);
}
template <class T, std::size_t N, class B>
  requires detail::vec_operands<vec<T, N>, B>
constexpr vec<T, N>& operator*=(vec<T, N>& a, const B& b) {
  return detail::assign_components(a, a * b);
}
template <class T, std::size_t N, class B>
  requires detail::vec_operands<vec<T, N>, B>
constexpr vec<T, N>& operator/=(vec<T, N>& a, const B& b) {
  return detail::assign_components(a, a / b);
}

/// Whether all components are equal.
template <class A, class B, std::size_t N>
constexpr auto operator==(const vec<A, N>& a, const vec<B, N>& b) {
  const auto same = detail::combine_components([](const auto& x, const auto& y) { return x == y; }, a, b);
  return detail::fold_components([](const auto& x, const auto& y) { return x && y; }, same);
}
template <class A, class B, std::size_t N>
constexpr auto operator!=(const vec<A, N>& a, const vec<B, N>& b) {
  return !(a == b);
}

namespace detail::extremes {

/// As for numbers, on each component.
template <class A, class B>
  requires detail::vec_operands<A, B>
constexpr auto min(const A& a, const B& b) {
  return detail::combine_components([](const auto& x, const auto& y) { return detail::lesser_number(x, y); }, a, b);
}
template <class A, class B>
  requires detail::vec_operands<A, B>
constexpr auto max(const A& a, const B& b) {
  return detail::combine_components([](const auto& x, const auto& y) { return detail::greater_number(x, y); }, a, b);
}

}  // namespace detail::extremes

/// As for numbers, on each component. `min` and `max` take vecs too.
template <class T, std::size_t N, class Low, class High>
  requires detail::vec_operands<vec<T, N>, Low, High>
constexpr auto clamp(const vec<T, N>& v, const Low& low, const High& high) {
  return yoke::min(yoke::max(v, low), high);
}
template <class T, std::size_t N>
auto abs(const vec<T, N>& v) {
  return componentwise([](const T& x) { return detail::absolute_number(x); }, v);
}
template <class T, std::size_t N>
auto sqrt(const vec<T, N>& v) {
  return componentwise([](const T& x) { return detail::square_root(x); }, v);
}

/// `a.x * b.x + a.y * b.y + ...`
template <class A, class B, std::size_t N>
constexpr auto dot(const vec<A, N>& a, const vec<B, N>& b) {
  return detail::fold_components([](const auto& x, const auto& y) { return x + y; }, a * b);
}

/// The vector at right angles to both, by the right-hand rule.
template <class A, class B>
constexpr auto cross(const vec<A, 3>& a, const vec<B, 3>& b) {
  using left = vec<A, 3>;
  using right = vec<B, 3>;
  return left{a.y, a.z, a.x} * right{b.z, b.x, b.y} - left{a.z, a.x, a.y} * right{b.y, b.z, b.x};
}

/// `sqrt(dot(v, v))`.
template <class T, std::size_t N>
auto length(const vec<T, N>& v) {
  return detail::square_root(yoke::dot(v, v));
}

/// `length(a - b)`.
template <class A, class B, std::size_t N>
auto distance(const vec<A, N>& a, const vec<B, N>& b) {
  return yoke::length(a - b);
}

/// `v / length(v)`, so the zero vector gives NaNs.
template <class T, std::size_t N>
auto normalize(const vec<T, N>& v) {
  return v / yoke::length(v);
}

}  // namespace yoke
