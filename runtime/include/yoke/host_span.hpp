#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace yoke {

/// A buffer's elements in the host's memory, as a contiguous range. They are up to date while it lives: a launch that
/// would change them, or read them while they can be written here, throws usage_error.
template <class T>
class host_span {
 public:
  /// Internal.
  host_span(std::shared_ptr<void> loan, std::size_t count) : loan_(std::move(loan)), count_(count) {}

  /// As for a std::span.
  [[nodiscard]] T* data() const { return static_cast<T*>(loan_.get()); }
  [[nodiscard]] std::size_t size() const { return loan_ ? count_ : 0; }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size(); }
  T& operator[](std::size_t at) const { return data()[at]; }

 private:
  std::shared_ptr<void> loan_;
  std::size_t count_;
};

}  // namespace yoke
