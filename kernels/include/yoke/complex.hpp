#pragma once

// std::complex<float> and std::complex<double> in kernels. <yoke/yoke.hpp> leaves this header out, because <complex> is
// slow to compile. Every function gives the same bits on every exact device.

#include <complex>
#include <limits>
#include <yoke/choice.hpp>
#include <yoke/detail/compound.hpp>
#include <yoke/maths.hpp>

namespace yoke {
namespace detail {

template <class T>
concept complex_part = std::is_same_v<T, float> || std::is_same_v<T, double>;

template <complex_part T>
struct kernel_type<std::complex<T>> {
  using traced = var<std::complex<T>>;
  static constexpr std::array<part, 2> parts{{{0, &kernel_type<T>::shape}, {sizeof(T), &kernel_type<T>::shape}}};
  static constexpr layout shape = layout_of_parts(2 * sizeof(T), parts);
  static traced make(part_source& source) { return traced(source); }
  static void list(const traced& value, operand*& next) {
    *next++ = value.real_.handle();
    *next++ = value.imag_.handle();
  }
};

template <class V>
concept complex_value = kernel_value<V> && std::is_same_v<plain_t<V>, std::complex<typename plain_t<V>::value_type>>;

/// A complex number with another of its type or with a real one, where at least one is traced.
template <class A, class B>
concept complex_operands =
    (!is_plain<A> || !is_plain<B>) &&
    ((complex_value<A> && (value<B> || std::is_same_v<plain_t<A>, plain_t<B>>)) || (value<A> && complex_value<B>));

template <class A, class B>
using complex_for = traced_t<std::conditional_t<complex_value<A>, A, B>>;
template <class A, class B>
using part_for = var<typename complex_for<A, B>::value_type>;

}  // namespace detail

/// A complex number in a kernel. It starts at zero.
template <detail::complex_part T>
class var<std::complex<T>> {  // NOLINT(bugprone-exception-escape): as any var.
 public:
  using value_type = T;

  /// Zero, a number from its parts, or a real number.
  var() = default;
  var(const var<T>& real, const var<T>& imag) : real_(real), imag_(imag) {}
  template <detail::value Real>
  var(const Real& real) : real_(real) {}
  /// From a plain one, or one of the other width.
  template <detail::complex_value Other>
  explicit(sizeof(detail::plain_t<Other>) > 2 * sizeof(T)) var(const Other& other)
      : real_(other.real()), imag_(other.imag()) {}

  /// These read and assign the parts.
  [[nodiscard]] var<T> real() const { return real_; }
  [[nodiscard]] var<T> imag() const { return imag_; }
  void real(const var<T>& value) { real_ = value; }
  void imag(const var<T>& value) { imag_ = value; }

  /// `a += b` is `a = a + b`, and so on.
  template <class Other>
  var& operator+=(const Other& other) {
    return *this = *this + other;
  }
  template <class Other>
  var& operator-=(const Other& other) {
    return *this = *this - other;
  }
  template <class Other>
  var& operator*=(const Other& other) {
    return *this = *this * other;
  }
  template <class Other>
  var& operator/=(const Other& other) {
    return *this = *this / other;
  }

 private:
  friend detail::kernel_type<std::complex<T>>;
  explicit var(detail::part_source& parts)
      : real_(parts.number(detail::scalar_of<T>())), imag_(parts.number(detail::scalar_of<T>())) {}

  var<T> real_;
  var<T> imag_;
};

/// The traced std::complex<T>.
template <class T>
using complex = var<std::complex<T>>;

namespace detail {

/// Smith's method, which divides by the larger part of `b` so that no square overflows. A zero divides each part.
template <class T>
complex<T> quotient(const complex<T>& a, const complex<T>& b) {
  constexpr T huge = std::numeric_limits<T>::max() / 2;
  const auto larger_part = [](const complex<T>& z) { return yoke::max(yoke::abs(z.real()), yoke::abs(z.imag())); };
  const var<T> scale = select(yoke::max(larger_part(a), larger_part(b)) > huge, T{0.5}, T{1});
  // Turning both by a right angle makes the real part the larger.
  const boolean turns = yoke::abs(b.real()) < yoke::abs(b.imag());
  const auto prepared = [&](const complex<T>& z) { return select(turns, complex<T>(z.imag(), -z.real()), z) * scale; };
  const complex<T> top = prepared(a);
  const complex<T> bottom = prepared(b);
  const var<T> ratio = select(bottom.imag() == 0, bottom.imag(), bottom.imag() / bottom.real());
  return complex<T>(top.real() + top.imag() * ratio, top.imag() - top.real() * ratio) /
         (bottom.real() + bottom.imag() * ratio);
}

}  // namespace detail

/// Arithmetic. A real operand is converted to the type of the parts, and touches only those that it must.
template <class A, class B>
  requires detail::complex_operands<A, B>
detail::complex_for<A, B> operator+(const A& a, const B& b) {
  using part = detail::part_for<A, B>;
  if constexpr (detail::value<A>) {
    return b + a;
  } else if constexpr (detail::value<B>) {
    return {a.real() + part(b), a.imag()};
  } else {
    return {a.real() + b.real(), a.imag() + b.imag()};
  }
}
template <class A, class B>
  requires detail::complex_operands<A, B>
detail::complex_for<A, B> operator-(const A& a, const B& b) {
  using part = detail::part_for<A, B>;
  if constexpr (detail::value<A>) {
    return {part(a) - b.real(), -b.imag()};
  } else if constexpr (detail::value<B>) {
    return {a.real() - part(b), a.imag()};
  } else {
    return {a.real() - b.real(), a.imag() - b.imag()};
  }
}
template <class A, class B>
  requires detail::complex_operands<A, B>
detail::complex_for<A, B> operator*(const A& a, const B& b) {
  if constexpr (detail::value<A>) {
    return b * a;
  } else if constexpr (detail::value<B>) {
    const detail::part_for<A, B> factor = b;
    return {a.real() * factor, a.imag() * factor};
  } else {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }
}
template <class A, class B>
  requires detail::complex_operands<A, B>
detail::complex_for<A, B> operator/(const A& a, const B& b) {
  if constexpr (detail::value<B>) {
    const detail::part_for<A, B> divisor = b;
    return {a.real() / divisor, a.imag() / divisor};
  } else {
    return detail::quotient<typename detail::complex_for<A, B>::value_type>(a, b);
  }
}
template <class T>
complex<T> operator+(const complex<T>& z) {
  return z;
}
template <class T>
complex<T> operator-(const complex<T>& z) {
  return {-z.real(), -z.imag()};
}

/// Whether both parts are equal, or not.
template <class A, class B>
  requires detail::complex_operands<A, B>
boolean operator==(const A& a, const B& b) {
  const detail::complex_for<A, B> left = a;
  const detail::complex_for<A, B> right = b;
  return left.real() == right.real() && left.imag() == right.imag();
}
template <class A, class B>
  requires detail::complex_operands<A, B>
boolean operator!=(const A& a, const B& b) {
  return !(a == b);
}

/// The real and the imaginary part.
template <class T>
var<T> real(const complex<T>& z) {
  return z.real();
}
template <class T>
var<T> imag(const complex<T>& z) {
  return z.imag();
}

/// The mirror image in the real axis.
template <class T>
complex<T> conj(const complex<T>& z) {
  return {z.real(), -z.imag()};
}

/// The sum of the parts' squares.
template <class T>
var<T> norm(const complex<T>& z) {
  return z.real() * z.real() + z.imag() * z.imag();
}

/// The distance from 0, also where the squares would overflow or vanish.
template <class T>
var<T> abs(const complex<T>& z) {
  constexpr auto big = static_cast<T>(sizeof(T) == sizeof(float) ? 0x1p50 : 0x1p500);
  constexpr auto step = static_cast<T>(sizeof(T) == sizeof(float) ? 0x1p90 : 0x1p600);
  constexpr T infinity = std::numeric_limits<T>::infinity();
  const var<T> x = yoke::abs(z.real());
  const var<T> y = yoke::abs(z.imag());
  const var<T> larger = yoke::max(x, y);
  const var<T> scale = select(larger > big, 1 / step, select(larger < 1 / big, step, T{1}));
  return select(x == infinity || y == infinity, infinity, yoke::sqrt(yoke::norm(complex<T>(x, y) * scale)) / scale);
}

/// The angle from -π to π, as std::arg gives it. That name belongs to the arguments of OpenCL C kernels.
template <class T>
var<T> phase(const complex<T>& z) {
  return yoke::atan2(z.imag(), z.real());
}

/// The number at that distance from 0 and that angle. It is of floats if both are, and otherwise of doubles.
template <detail::value Distance, detail::value Angle>
auto polar(const Distance& distance, const Angle& angle) {
  using part = detail::real<Distance, Angle>;
  const var<part> turn = angle;
  return complex<part>(yoke::cos(turn), yoke::sin(turn)) * distance;
}

/// e to the power z.
template <class T>
complex<T> exp(const complex<T>& z) {
  // Where exp of the real part overflows, its product with a small sine or cosine may not.
  constexpr T most = sizeof(T) == sizeof(float) ? 88 : 709;
  const boolean is_large = z.real() > most;
  const var<T> factor = yoke::exp(select(is_large, z.real() / 2, z.real()));
  const complex<T> result = yoke::polar(factor, z.imag()) * select(is_large, factor, T{1});
  return {result.real(), select(z.imag() == 0, z.imag(), result.imag())};
}

}  // namespace yoke
