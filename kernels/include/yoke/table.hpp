#pragma once

#include <initializer_list>
#include <memory>
#include <vector>
#include <yoke/view.hpp>

namespace yoke {

/// Constants for kernels to index. A table copies its values, so it may be made anywhere, inside a kernel too.
template <detail::storable T>
class table {
  static_assert(!std::is_same_v<T, bool>, "store a table's flags as std::uint8_t");

 public:
  table(std::initializer_list<T> values) : table(std::span<const T>(values.begin(), values.size())) {}
  template <std::ranges::range Range>
  explicit table(const Range& values)
      : values_(std::make_shared<const std::vector<T>>(std::begin(values), std::end(values))) {}

  [[nodiscard]] std::size_t size() const { return values_->size(); }

  /// Inside a kernel: the element.
  const auto& operator[](const detail::subscript& at) const {
    return detail::element<const T>(detail::record_array(view<const T>(*values_).memory(), values_), at);
  }

 private:
  std::shared_ptr<const std::vector<T>> values_;
};

template <std::ranges::range Range>
table(const Range&) -> table<std::ranges::range_value_t<Range>>;

}  // namespace yoke
