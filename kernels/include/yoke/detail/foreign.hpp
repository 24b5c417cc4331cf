#pragma once

#include <optional>
#include <yoke/detail/scalar.hpp>

namespace yoke::detail {

/// What a user says of one parameter of a kernel in OpenCL C.
struct foreign_parameter {
  enum class role : std::uint8_t { value, local, in, out, in_out };

  role kind = role::value;
  std::optional<scalar> type{};       ///< Of the value or the elements. Structs and vectors have none.
  std::int64_t struct_bytes = 0;      ///< Of a struct or vector that is a value, or an element of local memory.
  std::optional<scalar> lane_type{};  ///< Of a value whose C++ type tells that it is a vector of those.

  [[nodiscard]] bool is_array() const { return kind >= role::in; }
  [[nodiscard]] bool is_struct_value() const { return kind == role::value && !type; }
  bool operator==(const foreign_parameter&) const = default;
};

}  // namespace yoke::detail
