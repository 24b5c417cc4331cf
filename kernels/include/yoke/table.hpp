#pragma once

#include <initializer_list>
#include <memory>
#include <vector>
#include <yoke/view.hpp>

namespace yoke {

/// Constants for kernels to index. A table copies its values, so it may be made anywhere, inside a kernel too.
template <class T>
class table {
  static_assert(detail::require_element<T>());
  static_assert(!std::is_same_v<T, bool>, "store a table's flags as std::uint8_t");

 public:
  /// Copies the values of a list or a range.
  table(std::initializer_list<T> values) : table(std::span<const T>(values.begin(), values.size())) {}
  template <std::ranges::range Range>
  explicit table(const Range& values) {
    std::vector<T> copy(std::begin(values), std::end(values));
    size_ = copy.size();
    if constexpr (detail::storable<T>) {
      values_ = std::make_shared<const std::vector<T>>(std::move(copy));
    } else {
      values_ = detail::make_compound_table(detail::layout_of<T>, copy.data(), size_);
    }
  }

  /// The number of elements.
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Inside a kernel: the element.
  const auto& operator[](const detail::subscript& at) const {
    if constexpr (detail::storable<T>) {
      return detail::element<const T>(detail::record_array(view<const T>(*values_).memory(), values_), at);
    } else {
      return detail::element<const T>(detail::record_compounds(values_), at);
    }
  }

 private:
  std::shared_ptr<const std::conditional_t<detail::storable<T>, std::vector<T>, detail::compound_table>> values_;
  std::size_t size_ = 0;
};

template <std::ranges::range Range>
table(const Range&) -> table<std::ranges::range_value_t<Range>>;

}  // namespace yoke
