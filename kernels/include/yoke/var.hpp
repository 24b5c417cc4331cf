#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <yoke/detail/record.hpp>

namespace yoke {

template <class T>
class var;

namespace detail {

template <class T>
struct value_traits {};
template <storable T>
struct value_traits<T> {
  using type = canonical<T>;
  static constexpr bool traced = false;
};
template <storable T>
struct value_traits<var<T>> {
  using type = canonical<T>;
  static constexpr bool traced = true;
};

/// The C++ type of a traced or plain value.
template <class T>
using value_t = typename value_traits<std::remove_cvref_t<T>>::type;

/// A traced or plain number.
template <class T>
concept value = requires { typename value_t<T>; };
template <class T>
concept traced = value<T> && value_traits<std::remove_cvref_t<T>>::traced;
template <class T>
concept integer = value<T> && std::is_integral_v<value_t<T>>;

/// The plain type of a half or a bfloat16, which is stored in 16 bits and computes as a float.
template <class T>
using narrow_t = typename value_traits<std::remove_cvref_t<T>>::narrow;
template <class T>
concept narrow = requires { typename narrow_t<T>; };

template <value T>
operand operand_of(const T& v) {
  if constexpr (traced<T>) {
    return v.handle();
  } else {
    return {to_bits(static_cast<value_t<T>>(v)), 0, scalar_of<value_t<T>>()};
  }
}

/// Records `code` with its operands converted to Input.
template <class Out, class Input = Out, class... Operands>
var<Out> apply(op code, const Operands&... operands) {
  return var<Out>(record(code, scalar_of<Input>(), operand_of(operands)...));
}

template <class>
inline constexpr bool never = false;

/// yoke::min and yoke::max are objects, so that they can be operators in a tuple. An unqualified call finds the
/// functions behind them, which are in this namespace, through this base of its arguments.
namespace extremes {
struct comparable {};
}  // namespace extremes

}  // namespace detail

/// A variable of a kernel: each item has its own. It converts, copies and assigns as a T does, and starts at zero.
/// Here T is a number. Structs, vectors and the like have specialisations of their own.
template <class T>
class var : public detail::extremes::comparable {
  static_assert(detail::storable<T>,
                "kernels do not know this type - list a struct's members with YOKE_STRUCT(type, members...), or for "
                "std::complex #include <yoke/complex.hpp>");

 public:
  using value_type = T;

  var() : var(T{}) {}
  var(const var& other) : handle_(detail::record_variable(detail::scalar_of<T>(), other.handle_)) {}
  template <detail::value U>
  var(const U& value) : handle_(detail::record_variable(detail::scalar_of<T>(), detail::operand_of(value))) {}
  /// Internal.
  explicit var(detail::operand handle) : handle_(handle) {}
  ~var() = default;

  /// Assigns for each item, converting as C++ does.
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): the kernel assigns the value to itself, which is harmless.
  var& operator=(const var& other) {
    detail::record_assignment(handle_, other.handle_);
    return *this;
  }
  template <detail::value U>
  var& operator=(const U& value) {
    detail::record_assignment(handle_, detail::operand_of(value));
    return *this;
  }

  /// Internal. Does not compile: the value is unknown while the kernel is traced.
  explicit operator bool() const {
    static_assert(detail::never<T>,
                  "a traced value cannot steer a C++ if, while, for or ?: - use yoke::if_, yoke::while_, yoke::for_ or "
                  "yoke::select (and yoke::min, yoke::max for std::min, std::max)");
    return false;
  }

  /// Internal. These do not compile either. A container's operator[], a function of <cmath> and a cast would call them,
  /// so that the first error says what to write. Only two are implicit, since each of those makes a `?:` ambiguous.
  template <std::same_as<std::size_t> U>
  __attribute__((
      unavailable("a traced value cannot index a std::vector or be a plain size - index a yoke::view{container}, a "
                  "yoke::table or a yoke::array, and convert with yoke::cast"))) operator U() const;
  template <std::same_as<long double> U>
  __attribute__((
      unavailable("std::sqrt and the rest of <cmath> cannot take a traced value - use yoke::sqrt, yoke::exp, "
                  "yoke::log, yoke::pow, yoke::sin, yoke::cos, yoke::abs, yoke::floor and so on"))) operator U() const;
  template <detail::storable U>
    requires(std::is_arithmetic_v<U> && !std::is_same_v<U, bool> && !std::is_same_v<U, std::size_t>)
  __attribute__((unavailable("a traced value has no plain number - use yoke::cast<T>(value)"))) explicit operator U()
      const;

  /// Internal.
  [[nodiscard]] detail::operand handle() const { return handle_; }

 private:
  detail::operand handle_;
};

template <detail::value U>
  requires(!detail::narrow<U>)
var(const U&) -> var<detail::value_t<U>>;
template <detail::narrow U>
var(const U&) -> var<detail::narrow_t<U>>;

/// The traced counterparts of C++'s arithmetic types.
using boolean = var<bool>;
using i8 = var<std::int8_t>;
using u8 = var<std::uint8_t>;
using i16 = var<std::int16_t>;
using u16 = var<std::uint16_t>;
using i32 = var<std::int32_t>;
using u32 = var<std::uint32_t>;
using i64 = var<std::int64_t>;
using u64 = var<std::uint64_t>;
using f32 = var<float>;
using f64 = var<double>;

/// `static_cast<T>(x)`. A floating-point value beyond an integer type's range saturates, and NaN becomes 0.
template <detail::value T, detail::value U>
auto cast(const U& x) {
  if constexpr (detail::narrow<T>) {
    return var<detail::narrow_t<T>>(x);
  } else {
    return detail::apply<detail::value_t<T>>(detail::op::cast, x);
  }
}

/// `std::bit_cast<T>(x)`.
template <detail::value T, detail::value U>
var<detail::value_t<T>> bit_cast(const U& x) {
  using to = detail::value_t<T>;
  using from = detail::value_t<U>;
  static_assert(!detail::narrow<T> && !detail::narrow<U>, "a half or a bfloat16 has its bits in the member .bits");
  static_assert(sizeof(to) == sizeof(from), "yoke::bit_cast needs two types of one size");
  static_assert(!std::is_same_v<to, bool> && !std::is_same_v<from, bool>, "use yoke::cast for booleans");
  return detail::apply<to>(detail::op::bit_cast, x);
}

}  // namespace yoke
