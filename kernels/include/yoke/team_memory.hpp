#pragma once

// Inside a kernel over yoke::teams: the memory that a team's members share, and that each of them keeps.

#include <array>
#include <yoke/view.hpp>

namespace yoke {
namespace detail {

/// The extents of a team, in the last of three dimensions.
using team_extents = std::array<std::int64_t, 3>;

/// Makes each item of the kernel a team. It comes before all but the parameters.
void record_team(const team_extents& members, site where);
void begin_phase(site where);
void end_phase();
/// In a phase: the member's index in one of the three dimensions.
operand record_member(unsigned dimension);
array_handle record_team_array(scalar type, std::int64_t count, site where);
/// One that does not start at zero, for code that reads only what it has written.
array_handle record_team_scratch(scalar type, std::int64_t count, site where);
/// The same for a team's reduction or scan, which takes over the memory of those before it.
void begin_team_fold(site where);
array_handle record_fold_scratch(scalar type, std::int64_t count, site where);
/// Gives each member its own copy of new variables. In a phase they are the member's already.
void record_per_member(std::span<const operand> variables, bool are_zero, site where);

}  // namespace detail

/// N elements that the members of a team share, in a GPU's local memory. They start at zero. It is declared outside
/// `each`, and what one member writes the others may read from the next phase on.
template <class T, std::size_t N>
class team_array {
  static_assert(detail::require_element<T>());
  static_assert(N > 0, "a yoke::team_array needs at least one element");

 public:
  team_array(detail::site where = detail::site::here())
      : array_(detail::declare_array<T>(N, detail::record_team_array, where)) {}
  team_array(const team_array&) = delete;
  team_array& operator=(const team_array&) = delete;
  ~team_array() = default;

  /// The element, to read or assign.
  auto& operator[](const detail::subscript& at) { return detail::element<T>(array_, at); }
  auto& operator[](const detail::subscript& at) const { return detail::element<const T>(array_, at); }
  /// The number of elements.
  [[nodiscard]] static constexpr std::size_t size() { return N; }

  /// For passing to a function.
  operator span<T>() { return span<T>(array_); }
  operator span<const T>() const { return span<const T>(array_); }

 private:
  detail::handle_of<T> array_;
};

/// A variable that each member of a team keeps from one phase to the next. It is declared outside `each`, and used
/// inside as a var<T>. It starts as `T{}`, or as the given value for all members.
template <class T>
class per_member : public detail::traced_t<T> {
  using variable = detail::traced_t<T>;
  static_assert(detail::layout_of<T>.leaves == detail::layout_of<T>.fields,
                "a yoke::per_member cannot hold an array - give each member its own part of a yoke::team_array");

 public:
  per_member(detail::site where = detail::site::here()) : variable(T{}) {
    detail::record_per_member(detail::leaves_of<variable>(*this), detail::storable<T>, where);
  }
  template <detail::kernel_value U>
  per_member(const U& value, detail::site where = detail::site::here()) : variable(value) {
    detail::record_per_member(detail::leaves_of<variable>(*this), false, where);
  }
  per_member(const per_member& other, detail::site where = detail::site::here()) : variable(other) {
    detail::record_per_member(detail::leaves_of<variable>(*this), false, where);
  }
  ~per_member() = default;

  per_member& operator=(const per_member&) = default;
  using variable::operator=;
};

template <class T>
struct detail::value_traits<per_member<T>> : value_traits<traced_t<T>> {};
template <class T>
struct detail::plain_type<per_member<T>> : plain_type<traced_t<T>> {};

}  // namespace yoke
