#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <yoke/detail/element.hpp>
#include <yoke/detail/mdspan.hpp>

namespace yoke {
namespace detail {

/// What a view passes on to the views that are made from it.
struct view_notes {
  lifetime life{};
  bool is_disjoint = false;
  bool is_racy = false;
  bool is_composite = false;  ///< As in `memory`.
};

}  // namespace detail

/// The user's own memory, for kernels to index. It is up to date whenever no launch is running. Copies of a view
/// refer to the same elements, and views that overlap are recognised as the same data.
template <class T>
class view {
  template <class U>
  using with_constness = std::conditional_t<std::is_const_v<T>, const U, U>;

 public:
  using element_type = T;

  /// An empty view.
  view() = default;
  /// Views `count` elements from `data` on.
  template <std::integral Count>
  view(T* data, Count count, detail::site where = detail::site::here())
      : view(data, static_cast<std::size_t>(count), sizeof(T), {}) {
    if (static_cast<std::int64_t>(count) < 0)
      detail::refuse(where, "the view's count is negative, or has wrapped.\nCheck the count.");
  }

  /// Views any contiguous range that outlives the launches.
  template <class Range>
    requires std::ranges::contiguous_range<Range> && std::ranges::borrowed_range<Range> &&
             std::is_constructible_v<std::span<T>, Range&>
  view(Range&& range, detail::site where = detail::site::here()) : view(std::data(range), std::size(range)) {
    if constexpr (!std::ranges::borrowed_range<std::remove_cvref_t<Range>>)
      detail::require_outside_kernel(&range, where);
  }

  /// Of a std::mdspan of one dimension, with any stride.
  template <detail::mdspan_of<T, 1> Span>
  view(const Span& span, detail::site where = detail::site::here())
      : view(span.data_handle(), static_cast<std::size_t>(span.extent(0)),
             detail::stride_in_bytes(detail::grid_of(span, where), sizeof(T), where), {}) {}

  /// Internal. Of a buffer's elements.
  view(T* data, std::size_t count, detail::lifetime life) : view(data, count, sizeof(T), {life}) {}

  /// A read-only view of the same elements.
  template <class U>
    requires std::is_same_v<const U, T>
  view(const view<U>& other) : view(other.data_, other.count_, other.stride_, other.notes_) {}

  /// The number of elements.
  [[nodiscard]] std::size_t size() const { return count_; }

  /// Inside a kernel: the element, to read or assign.
  auto& operator[](const detail::subscript& at) const {
    static_assert(detail::require_element<T>());
    return detail::element<T>(handle(at.where), at);
  }

  /// `count` elements from `offset` on.
  [[nodiscard]] view subview(std::size_t offset, std::size_t count, detail::site where = detail::site::here()) const {
    if (offset > count_ || count > count_ - offset) {
      detail::refuse(where, "the subview reaches past the end of its view.\nLower its offset or its count.");
    }
    return {at_byte<T>(offset * stride_), count, stride_, notes_};
  }

  /// One member of each struct.
  template <class Member, std::same_as<std::remove_const_t<T>> Struct>
  [[nodiscard]] auto field(Member Struct::* member, detail::site where = detail::site::here()) const {
    using result = with_constness<Member>;
    if (count_ == 0) return view<result>(nullptr, 0, stride_, notes_);
    return view<result>(&(data_->*member), count_, stride_, notes_).aligned(where);
  }

  /// The same bytes as elements of another type, such as bytes as words. They must be contiguous, aligned for U, and a
  /// whole number of Us.
  template <class U>
  [[nodiscard]] auto as(detail::site where = detail::site::here()) const {
    using result = with_constness<U>;
    if (stride_ != sizeof(T) || count_ * sizeof(T) % sizeof(U) != 0) {
      detail::refuse(where,
                     "the view's bytes are not a whole number of contiguous elements of the new type.\n"
                     "Take a subview that is, or convert the whole structs and not one field.");
    }
    return view<result>(at_byte<result>(0), count_ * sizeof(T) / sizeof(U), sizeof(U), notes_).aligned(where);
  }

  /// Internal. Of numbers.
  [[nodiscard]] detail::memory memory() const { return memory_as(detail::scalar_of<T>()); }
  /// Internal. Of any elements, as if a number of `type` were all of each.
  [[nodiscard]] detail::memory memory_as(detail::scalar type) const {
    return {.data = const_cast<std::remove_const_t<T>*>(data_),
            .count = static_cast<std::int64_t>(count_),
            .stride = stride_,
            .type = type,
            .vouched_disjoint = notes_.is_disjoint,
            .vouched_racy = notes_.is_racy,
            .is_composite = notes_.is_composite,
            .life = notes_.life};
  }

  /// Internal. Inside a kernel: the elements as the trace knows them.
  [[nodiscard]] auto handle(detail::site where) const {
    if constexpr (detail::storable<T>) {
      return detail::record_array(memory(), where);
    } else {
      return detail::record_compounds(detail::layout_of<T>, memory_as({}), where);
    }
  }

 private:
  template <class>
  friend class view;
  template <class>
  friend class view3;
  template <class U>
  friend view<U> disjoint(view<U> elements);
  template <class U>
  friend view<U> racy(view<U> elements);

  view(T* data, std::size_t count, std::uint32_t stride, detail::view_notes notes)
      : data_(data), count_(count), stride_(stride), notes_(notes) {}

  template <class U>
  [[nodiscard]] U* at_byte(std::size_t offset) const {
    return reinterpret_cast<U*>(reinterpret_cast<with_constness<char>*>(data_) + offset);
  }

  [[nodiscard]] view aligned(detail::site where) const {
    if (reinterpret_cast<std::uintptr_t>(data_) % alignof(T) != 0 || stride_ % alignof(T) != 0) {
      detail::refuse(where,
                     "the elements are not aligned for their type, which OpenCL devices require.\n"
                     "Start at an aligned address, or read bytes and join them in the kernel.");
    }
    return *this;
  }

  T* data_ = nullptr;
  std::size_t count_ = 0;
  std::uint32_t stride_ = sizeof(T);
  detail::view_notes notes_;
};

template <std::ranges::contiguous_range Range>
view(Range&&) -> view<std::remove_reference_t<std::ranges::range_reference_t<Range>>>;
template <detail::mdspan<1> Span>
view(const Span&) -> view<typename Span::element_type>;

/// Vouches that no item touches an element that another item writes through the result, so that a launch splits even
/// where Yoke cannot prove it. YOKE_CHECK verifies the claim.
template <class T>
view<T> disjoint(view<T> elements) {
  elements.notes_.is_disjoint = true;
  return elements;
}

/// Vouches that races through the result are meant, so that neither a launch nor YOKE_CHECK refuses them. An item that
/// reads such an element gets a value that it held at some time during the launch.
template <class T>
view<T> racy(view<T> elements) {
  elements.notes_.is_racy = true;
  return elements;
}

/// An array parameter of a yoke::kernel, or of a function that kernels call. It exists only inside a kernel.
template <class T>
class span {
  static_assert(detail::require_element<T>());

 public:
  using element_type = T;

  /// Internal.
  explicit span(detail::handle_of<T> array) : array_(array) {}
  /// Of a view, a buffer or a container.
  template <class Elements>
    requires std::is_convertible_v<Elements&, view<T>>
  span(Elements&& elements, detail::site where = detail::site::here()) : array_(view<T>(elements).handle(where)) {}
  /// A read-only span of the same elements.
  template <class U>
    requires std::is_same_v<const U, T>
  span(const span<U>& other) : array_(other.handle()) {}

  /// The element, to read or assign.
  auto& operator[](const detail::subscript& at) const { return detail::element<T>(array_, at); }
  /// The number of elements in this launch.
  [[nodiscard]] i64 size() const { return i64(detail::record_array_size(array_)); }

  /// Internal.
  [[nodiscard]] detail::handle_of<T> handle() const { return array_; }

 private:
  detail::handle_of<T> array_;
};

}  // namespace yoke
