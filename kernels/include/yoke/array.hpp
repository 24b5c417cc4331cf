#pragma once

#include <cstddef>
#include <initializer_list>
#include <yoke/control.hpp>
#include <yoke/view.hpp>

namespace yoke {

/// N elements private to one item, which traced values may index. They start at zero each time the declaration runs.
template <class T, std::size_t N>
class array {
  static_assert(detail::require_element<T>());
  static_assert(N > 0, "a yoke::array needs at least one element");

 public:
  /// N zeros.
  array(detail::site where = detail::site::here())
      : array_(detail::declare_array<T>(N, detail::record_private_array, where)) {}

  /// The first elements, in order.
  array(std::initializer_list<detail::traced_t<T>> values, detail::site where = detail::site::here()) : array(where) {
    if (values.size() > N) detail::refuse(where, "the yoke::array has more initial values than elements.\nEnlarge it.");
    std::size_t k = 0;
    for (const auto& value : values) (*this)[k++] = value;
  }

  /// A copy has elements of its own.
  array(const array& other) : array() { *this = other; }
  ~array() = default;

  array& operator=(const array& other) {
    if (this != &other) for_(0, N, [&](const auto& k) { (*this)[k] = other[k]; });
    return *this;
  }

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

}  // namespace yoke
