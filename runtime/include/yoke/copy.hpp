#pragma once

// Filling and copying whole arrays, on the devices where they are.

#include <type_traits>
#include <yoke/buffer.hpp>
#include <yoke/options.hpp>
#include <yoke/report.hpp>
#include <yoke/view2.hpp>

namespace yoke {
namespace detail {

/// Rows of elements of any type. A plain view has one element in each row.
struct element_grid {
  memory elements;  ///< Of which only the address, the stride and the lifetime count.
  std::int64_t element_size;
  std::int64_t rows;
  std::int64_t cols = 1;
  std::int64_t pitch = 1;
  bool is_matrix = false;
};

template <class T>
element_grid element_grid_of(const view<T>& elements, site where) {
  static_assert(std::is_trivially_copyable_v<T>, "yoke::fill and yoke::copy treat elements as bytes");
  element_grid grid{{}, sizeof(T), static_cast<std::int64_t>(elements.size())};
  if constexpr (storable<T>) {
    grid.elements = elements.memory();
  } else {
    grid.elements = elements.template as<std::byte>(where).memory();
    grid.elements.stride = sizeof(T);
  }
  return grid;
}

template <class T>
element_grid element_grid_of(const view2<T>& matrix, site where) {
  return {element_grid_of(matrix.elements(), where).elements,
          sizeof(T),
          matrix.rows(),
          matrix.cols(),
          matrix.pitch(),
          true};
}

/// A view2 as it is, and anything else as a view.
template <class T>
view2<T> view_or_matrix(const view2<T>& matrix) {
  return matrix;
}
template <class Elements>
auto view_or_matrix(Elements&& elements) -> decltype(view(std::forward<Elements>(elements))) {
  return view(std::forward<Elements>(elements));
}

template <class Elements>
using viewed_element = typename decltype(view_or_matrix(std::declval<Elements>()))::element_type;

/// A buffer, a view, a view2, or a contiguous container.
template <class Elements>
concept viewable = requires { typename viewed_element<Elements>; };

report fill_grid(const element_grid& to, const void* value, const options& settings, site where);
report copy_grid(element_grid from, element_grid to, const options& settings, site where);

}  // namespace detail

/// Sets every element of a buffer, a view or a view2 to the bytes of `value`. Unless `settings` or the environment name
/// devices, each part is filled on the device that holds it.
template <detail::viewable Target>
report fill(Target&& to, const std::remove_const_t<detail::viewed_element<Target>>& value, const options& settings = {},
            detail::site where = detail::site::here()) {
  static_assert(!std::is_const_v<detail::viewed_element<Target>>, "yoke::fill cannot change constant elements");
  return detail::fill_grid(detail::element_grid_of(detail::view_or_matrix(std::forward<Target>(to)), where),
                           std::addressof(value), settings, where);
}

/// Gives `to` the bytes that the elements of `from` had, also if the two overlap. Unless `settings` or the environment
/// name devices, each part is copied on the device that holds it. Throws usage_error if their sizes differ.
template <detail::viewable Source, detail::viewable Target>
report copy(Source&& from, Target&& to, const options& settings = {}, detail::site where = detail::site::here()) {
  static_assert(!std::is_const_v<detail::viewed_element<Target>>,
                "yoke::copy cannot change constant elements - the source comes first, and the target second");
  static_assert(std::is_same_v<const detail::viewed_element<Source>, const detail::viewed_element<Target>>,
                "yoke::copy does not convert elements - assign them in a kernel");
  return detail::copy_grid(detail::element_grid_of(detail::view_or_matrix(std::forward<Source>(from)), where),
                           detail::element_grid_of(detail::view_or_matrix(std::forward<Target>(to)), where), settings,
                           where);
}

}  // namespace yoke
