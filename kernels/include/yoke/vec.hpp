#pragma once

// Small vectors. A vec<float, 3> is plain, on the host and in memory, and a vec<f32, 3> is its traced counterpart.

#include <utility>
#include <yoke/detail/compound.hpp>
#include <yoke/operators.hpp>

namespace yoke {
namespace detail {

// NOLINTBEGIN(bugprone-exception-escape): a traced value's moves are not noexcept.
template <class T, std::size_t N>
struct components {
  static_assert(never<T>, "a yoke::vec has 2, 3 or 4 components - use a std::array or a yoke::array for more");
};
template <class T>
struct components<T, 2> {
  T x{}, y{};
  static constexpr std::array in_order{&components::x, &components::y};
};
template <class T>
struct components<T, 3> {
  T x{}, y{}, z{};
  static constexpr std::array in_order{&components::x, &components::y, &components::z};
};
template <class T>
struct components<T, 4> {
  T x{}, y{}, z{}, w{};
  static constexpr std::array in_order{&components::x, &components::y, &components::z, &components::w};
};
// NOLINTEND(bugprone-exception-escape)

/// Selects the constructor that calls a function for each component, in order.
struct generated {};

}  // namespace detail

/// N numbers named x, y, z and w, which start at zero. It has no padding, and the alignment of one number.
template <detail::value T, std::size_t N>
// NOLINTNEXTLINE(bugprone-exception-escape,misc-multiple-inheritance): as its components, and the second base is empty.
struct vec : detail::components<T, N>, detail::extremes::comparable {
  using value_type = T;

  constexpr vec() = default;
  /// A value for each component.
  template <std::convertible_to<T>... Values>
    requires(sizeof...(Values) == N)
  constexpr vec(const Values&... values) : detail::components<T, N>{static_cast<T>(values)...} {}
  /// The same value for all.
  template <std::convertible_to<T> Value>
  constexpr explicit vec(const Value& value) : vec(detail::generated(), [&](std::size_t) { return value; }) {}
  /// Converts as the components do.
  template <std::convertible_to<T> U>
  constexpr vec(const vec<U, N>& other) : vec(detail::generated(), [&](std::size_t k) -> auto& { return other[k]; }) {}

  /// Internal.
  template <class Component>
  constexpr vec(detail::generated /*tag*/, const Component& component)
      : vec(std::make_index_sequence<N>(), component) {}

  /// Component `k`, which is below N.
  constexpr T& operator[](std::size_t k) { return this->*vec::in_order.at(k); }
  constexpr const T& operator[](std::size_t k) const { return this->*vec::in_order.at(k); }
  /// Internal.
  template <detail::traced Index>
  auto& operator[](const Index& /*k*/) const {
    static_assert(detail::never<Index>,
                  "a traced value cannot index a yoke::vec - use a C++ loop or yoke::select, or a std::array member");
    return this->x;
  }
  /// The number of components.
  [[nodiscard]] static constexpr std::size_t size() { return N; }

 private:
  template <std::size_t... K, class Component>
  constexpr vec(std::index_sequence<K...> /*positions*/, const Component& component)
      : detail::components<T, N>{static_cast<T>(component(K))...} {}
};

namespace detail {

/// The type that holds any of the values: traced if one is.
template <class... Values>
using component_for = std::conditional_t<(traced<Values> || ...), var<common<Values...>>, common<Values...>>;

template <class T, std::size_t N>
struct plain_type<vec<var<T>, N>> {
  using type = vec<T, N>;
};

template <value T, std::size_t N>
  requires is_plain<T>
struct kernel_type<vec<T, N>> {
  using traced = vec<traced_t<T>, N>;
  static constexpr const layout* each = &kernel_type<T>::shape;
  static constexpr std::array<part, 4> parts{
      {{0, each}, {sizeof(T), each}, {2 * sizeof(T), each}, {3 * sizeof(T), each}}};
  static constexpr layout shape = layout_of_parts(N * sizeof(T), {parts.data(), N});
  static traced make(part_source& source) {
    return {generated(), [&](std::size_t) { return kernel_type<T>::make(source); }};
  }
  static void list(const traced& value, operand*& next) {
    for (std::size_t k = 0; k < N; ++k) kernel_type<T>::list(value[k], next);
  }
};

template <class T, std::size_t N>
std::integral_constant<std::size_t, N> components_in(const vec<T, N>&);
template <value T>
std::integral_constant<std::size_t, 0> components_in(const T&);

/// The components of a vec, and 0 for a number.
template <class V>
inline constexpr std::size_t vec_width = decltype(components_in(std::declval<V>()))::value;

template <class V>
concept vec_or_number = requires(const V& v) { components_in(v); };
/// Vecs of one size, and perhaps numbers, which stand for each component.
template <class... V>
concept vec_operands = (vec_or_number<V> && ...) && (vec_width<V> | ...) != 0 &&
                       ((vec_width<V> == 0 || vec_width<V> == (vec_width<V> | ...)) && ...);

template <class V>
constexpr const auto& component(const V& v, std::size_t k) {
  if constexpr (value<V>) {
    return v;
  } else {
    return v[k];
  }
}

}  // namespace detail

template <detail::value... Values>
vec(const Values&...) -> vec<detail::component_for<Values...>, sizeof...(Values)>;

/// Another spelling of the traced vec.
template <detail::element_type T, std::size_t N>
class var<vec<T, N>> : public detail::traced_t<vec<T, N>> {  // NOLINT(bugprone-exception-escape): as any var.
  using base = detail::traced_t<vec<T, N>>;

 public:
  using base::base;
  var(const base& other) : base(other) {}
};

/// The vec of `f(operands...)` for each component. An operand that is a number is the same for all.
template <class F, class... V>
  requires detail::vec_operands<V...>
constexpr auto componentwise(const F& f, const V&... operands) {
  const auto one = [&](std::size_t k) { return f(detail::component(operands, k)...); };
  return vec<decltype(one(0)), (detail::vec_width<V> | ...)>(detail::generated(), one);
}

}  // namespace yoke
