#pragma once

#include <cstddef>
#include <utility>
#include <yoke/detail/storage.hpp>

// NOLINTNEXTLINE(readability-identifier-naming): cudaStream_t and CUstream point to it.
struct CUstream_st;

namespace yoke {

/// A buffer's elements in a card's memory, for the program's own CUDA code. They are up to date while it lives: a
/// launch or an access that would change them, or read them while they can be written here, throws usage_error. Its end
/// waits for all the work in the card's primary context.
template <class T>
class device_span {
 public:
  /// Internal.
  device_span(detail::device_loan loan, std::size_t count) : loan_(std::move(loan)), count_(count) {}

  /// A device pointer, which the host must not follow.
  [[nodiscard]] T* data() const { return static_cast<T*>(loan_.elements.get()); }
  /// The number of elements.
  [[nodiscard]] std::size_t size() const { return loan_.elements ? count_ : 0; }
  /// A stream on that card for the program's work. Any other will do too.
  [[nodiscard]] CUstream_st* stream() const { return static_cast<CUstream_st*>(loan_.stream); }

 private:
  detail::device_loan loan_;
  std::size_t count_;
};

}  // namespace yoke
