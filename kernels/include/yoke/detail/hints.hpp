#pragma once

// Overloads that exist only so that the first error of a common mistake says what to write, where the compiler would
// say that nothing matches. Those of std::min, std::max and std::clamp need a traced operand, and rank below Yoke's own
// functions where both are candidates, as after `using std::max`.

#include <yoke/var.hpp>

namespace yoke::detail {

/// Any number, by a conversion that ranks below a direct match.
struct any_number {
  template <value A>
  any_number(const A& /*number*/) {}
};

/// The same for a plain one.
struct plain_number {
  template <storable A>
  plain_number(const A& /*number*/) {}
};

template <class T>
constexpr auto use_yoke_instead() {
  static_assert(
      never<T>,
      "std::min, std::max and std::clamp cannot take a traced value - use yoke::min, yoke::max or yoke::clamp");
  return var<T>();
}

template <class T>
constexpr auto use_a_traced_variable() {
  static_assert(never<T>,
                "a plain variable cannot take a traced value - declare it as yoke::f32, yoke::i32 or the like inside "
                "the kernel, or get a total with yoke::parallel_reduce");
}

}  // namespace yoke::detail

namespace yoke {

/// Internal.
template <detail::storable A, class T>
auto operator+=(A& /*a*/, const var<T>& /*b*/) {
  return detail::use_a_traced_variable<T>();
}
template <detail::storable A, class T>
auto operator-=(A& /*a*/, const var<T>& /*b*/) {
  return detail::use_a_traced_variable<T>();
}
template <detail::storable A, class T>
auto operator*=(A& /*a*/, const var<T>& /*b*/) {
  return detail::use_a_traced_variable<T>();
}
template <detail::storable A, class T>
auto operator/=(A& /*a*/, const var<T>& /*b*/) {
  return detail::use_a_traced_variable<T>();
}

}  // namespace yoke

// NOLINTBEGIN(bugprone-std-namespace-modification)
namespace std {

template <yoke::detail::traced T>
auto min(const T& /*a*/, yoke::detail::any_number /*b*/) {
  return yoke::detail::use_yoke_instead<yoke::detail::value_t<T>>();
}
template <yoke::detail::traced T>
auto min(yoke::detail::plain_number /*a*/, const T& /*b*/) {
  return yoke::detail::use_yoke_instead<yoke::detail::value_t<T>>();
}
template <yoke::detail::traced T>
auto max(const T& /*a*/, yoke::detail::any_number /*b*/) {
  return yoke::detail::use_yoke_instead<yoke::detail::value_t<T>>();
}
template <yoke::detail::traced T>
auto max(yoke::detail::plain_number /*a*/, const T& /*b*/) {
  return yoke::detail::use_yoke_instead<yoke::detail::value_t<T>>();
}
template <yoke::detail::traced T>
auto clamp(const T& /*x*/, yoke::detail::any_number /*low*/, yoke::detail::any_number /*high*/) {
  return yoke::detail::use_yoke_instead<yoke::detail::value_t<T>>();
}

}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification)
