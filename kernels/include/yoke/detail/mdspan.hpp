#pragma once

// std::mdspan is recognised by its interface, so Yoke needs no C++23 header, and Kokkos's mdspan serves as well.

#include <array>
#include <concepts>
#include <yoke/detail/record.hpp>

namespace yoke::detail {

/// One with `Rank` dimensions, a stride for each, and ordinary references to its elements.
template <class Span, std::size_t Rank>
concept mdspan = Span::rank() == Rank && Span::is_always_strided() &&
                 std::is_same_v<typename Span::data_handle_type, typename Span::element_type*> &&
                 std::is_same_v<typename Span::reference, typename Span::element_type&>;

template <class Span, class T, std::size_t Rank>
concept mdspan_of = mdspan<Span, Rank> && (std::is_same_v<typename Span::element_type, T> ||
                                           std::is_same_v<const typename Span::element_type, T>);

/// Planes, rows and columns, with the elements from one to the next. A lower rank leaves the first extents at 1.
struct grid {
  std::array<std::int64_t, 3> extents{1, 1, 1};
  std::array<std::int64_t, 3> strides{};

  /// The elements from the first to the last.
  [[nodiscard]] std::int64_t reach() const;
};

template <class Span>
grid grid_of(const Span& span, site where) {
  grid shape;
  for (std::size_t d = 0; d < Span::rank(); ++d) {
    shape.extents[3 - Span::rank() + d] = static_cast<std::int64_t>(span.extent(d));
    shape.strides[3 - Span::rank() + d] = static_cast<std::int64_t>(span.stride(d));
  }
  if (const std::int64_t last = shape.reach() - 1;
      last >= 0 &&
      &span.accessor().access(span.data_handle(), static_cast<std::size_t>(last)) != span.data_handle() + last)
    refuse(where, "the mdspan's accessor does not find its elements by their strides.\nView the memory itself.");
  return shape;
}

/// The same elements with the strides of a view3. Throws usage_error unless the last index runs through neighbours, and
/// rows and planes follow each other.
grid row_major(grid shape, site where);
/// For one dimension. Throws usage_error if no view can have that stride.
std::uint32_t stride_in_bytes(const grid& shape, std::size_t element_size, site where);

}  // namespace yoke::detail
