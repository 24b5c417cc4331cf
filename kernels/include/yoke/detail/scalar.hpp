#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>

namespace yoke::detail {

/// The types that a kernel computes with.
enum class scalar : std::uint8_t { boolean, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };

/// A C++ type that has a scalar's representation. Enumerations, std::byte among them, count as their underlying type.
template <class T>
concept storable = (std::is_arithmetic_v<T> || std::is_enum_v<T>) && sizeof(T) <= sizeof(std::uint64_t);

template <storable T>
constexpr scalar scalar_of() {
  if constexpr (std::is_enum_v<T>) {
    return scalar_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<std::remove_cv_t<T>, bool>) {
    return scalar::boolean;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == sizeof(float) ? scalar::f32 : scalar::f64;
  } else {
    return static_cast<scalar>(2 * std::countr_zero(sizeof(T)) + (std::is_signed_v<T> ? 1 : 2));
  }
}

/// The one C++ type that stands for T's scalar, so that `long` and `long long` meet in the same traced type.
template <storable T>
using canonical =
    std::tuple_element_t<static_cast<std::size_t>(scalar_of<T>()),
                         std::tuple<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                                    std::uint32_t, std::int64_t, std::uint64_t, float, double>>;

/// A value in 64 bits: integers extended by their own signedness, floating point as its bit pattern.
template <storable T>
constexpr std::uint64_t to_bits(T value) {
  if constexpr (scalar_of<T>() == scalar::f32) {
    return std::bit_cast<std::uint32_t>(value);
  } else if constexpr (scalar_of<T>() == scalar::f64) {
    return std::bit_cast<std::uint64_t>(value);
  } else {
    return static_cast<std::uint64_t>(static_cast<canonical<T>>(value));
  }
}

}  // namespace yoke::detail
