#pragma once

#include <optional>
#include <yoke/detail/scalar.hpp>

namespace yoke::detail {

/// What a user says of one parameter of a kernel in OpenCL C.
struct foreign_parameter {
  enum class role : std::uint8_t { value, local, in, out, in_out };

  role kind = role::value;
  std::optional<scalar> type{};  ///< Of the value or the elements. Structs have none.

  [[nodiscard]] bool is_array() const { return kind >= role::in; }
  bool operator==(const foreign_parameter&) const = default;
};

}  // namespace yoke::detail
