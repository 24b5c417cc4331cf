#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>
#include <yoke/detail/storage.hpp>
#include <yoke/device_span.hpp>
#include <yoke/host_span.hpp>
#include <yoke/view.hpp>

namespace yoke {

/// Memory that Yoke owns, for kernels to index. Each part stays on the device that last used it, and moves when it is
/// needed elsewhere. It can be moved and swapped, but not copied.
///
/// The host's accesses first wait for asynchronous launches on the same elements. They throw data_lost_error if a
/// device failed with the only copy of one.
template <class T>
class buffer {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                "a yoke::buffer's elements are copied as bytes");

 public:
  using value_type = T;

  /// An empty buffer.
  buffer() = default;

  /// `count` zeros.
  template <std::integral Count>
  explicit buffer(Count count, detail::site where = detail::site::here())
      : storage_(static_cast<std::int64_t>(count), sizeof(T), where) {}

  /// A copy of `values`.
  explicit buffer(std::span<const T> values, detail::site where = detail::site::here()) : buffer(values.size(), where) {
    write(0, values);
  }

  /// A buffer whose elements on `device`, such as "cuda:0", are the program's own allocation. While it lives, touch
  /// that memory only through a device_span. When it is destroyed, the memory has the latest values, and is not freed.
  [[nodiscard]] static buffer wrap(std::string_view device, T* elements, std::size_t count,
                                   detail::site where = detail::site::here()) {
    buffer made(count, where);
    made.storage_.adopt(device, elements, alignof(T), where);
    return made;
  }

  /// The number of elements.
  [[nodiscard]] std::size_t size() const { return storage_.count(); }

  /// Inside a kernel: the element.
  auto& operator[](const detail::subscript& at) { return all(at.where)[at]; }
  auto& operator[](const detail::subscript& at) const { return all(at.where)[at]; }

  /// The elements as a view, for its subview, field and as. Like an iterator of std::vector, it stays with those
  /// elements when the buffer is moved or swapped. A launch that uses it after they are freed throws usage_error.
  [[nodiscard]] view<T> all(detail::site where = detail::site::here()) { return elements(where); }
  [[nodiscard]] view<const T> all(detail::site where = detail::site::here()) const { return elements(where); }
  /// The same as all().
  operator view<T>() & { return all(); }
  operator view<const T>() const& { return all(); }

  /// Copies elements from `offset` on into `values`.
  void read(std::size_t offset, std::span<T> values, detail::site where = detail::site::here()) const {
    storage_.read(offset, values.size(), values.data(), where);
  }

  /// Copies `values` to the elements from `offset` on.
  void write(std::size_t offset, std::span<const T> values, detail::site where = detail::site::here()) {
    storage_.write(offset, values.size(), values.data(), where);
  }

  /// All the elements, or `count` from `offset` on, to read in place.
  [[nodiscard]] host_span<const T> read_span(detail::site where = detail::site::here()) const {
    return read_span(0, size(), where);
  }
  [[nodiscard]] host_span<const T> read_span(std::size_t offset, std::size_t count,
                                             detail::site where = detail::site::here()) const {
    return {storage_.lend(offset, count, false, where), count};
  }

  /// The same, to read and write.
  [[nodiscard]] host_span<T> write_span(detail::site where = detail::site::here()) {
    return write_span(0, size(), where);
  }
  [[nodiscard]] host_span<T> write_span(std::size_t offset, std::size_t count,
                                        detail::site where = detail::site::here()) {
    return {storage_.lend(offset, count, true, where), count};
  }

  /// All the elements in the memory of `device`, such as "cuda:0", for the program's own code there to read.
  [[nodiscard]] device_span<const T> read_span_on(std::string_view device,
                                                  detail::site where = detail::site::here()) const {
    return {storage_.lend_on(device, false, where), size()};
  }

  /// The same, to read and write.
  [[nodiscard]] device_span<T> write_span_on(std::string_view device, detail::site where = detail::site::here()) {
    return {storage_.lend_on(device, true, where), size()};
  }

  /// A copy of all the elements.
  [[nodiscard]] std::vector<T> to_vector(detail::site where = detail::site::here()) const {
    // std::vector<bool> has no array of bool to read into.
    std::vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>> values(size());
    storage_.read(0, size(), values.data(), where);
    if constexpr (std::is_same_v<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

 private:
  [[nodiscard]] view<T> elements(detail::site where) const {
    storage_.note_use(where);
    return {static_cast<T*>(storage_.data()), size(), storage_.life()};
  }

  detail::storage storage_;
};

template <std::ranges::contiguous_range Range>
buffer(const Range&) -> buffer<std::ranges::range_value_t<Range>>;
template <class T>
view(buffer<T>&) -> view<T>;
template <class T>
view(const buffer<T>&) -> view<const T>;

/// As for a view: `disjoint` vouches that no item touches what another writes, and `racy` that races are meant.
template <class T>
view<T> disjoint(buffer<T>& elements) {
  return disjoint(elements.all());
}
template <class T>
view<T> racy(buffer<T>& elements) {
  return racy(elements.all());
}

}  // namespace yoke
