#pragma once

#include <yoke/view2.hpp>

namespace yoke {
namespace detail {

/// The elements from a volume's first to its last. Throws usage_error unless they are among `available`.
std::size_t volume_extent(std::size_t available, const grid& shape, site where);
/// `rows * pitch`, or the nearest number of 64 bits.
std::int64_t plane_size(std::int64_t rows, std::int64_t pitch);

/// An index that must be below `extent`, and the elements from one of its values to the next.
struct dimension {
  operand index;
  operand extent;
  operand step;
};

/// The sum of the indices times their steps, for an access that is out of bounds unless each is within its extent.
operand position_in(std::span<const dimension> dimensions);
/// The same for a volume's planes, rows, columns, pitch and plane pitch.
subscript volume_position(const subscript& plane, const subscript& row, const subscript& col,
                          const std::array<operand, 5>& shape);

}  // namespace detail

/// Planes of a matrix each, in a view, a buffer or a container. Rows begin `pitch` elements apart, and planes
/// `plane_pitch`. A device gets only the box that its items touch.
template <class T>
class view3 {
 public:
  using element_type = T;

  /// An empty volume.
  view3() = default;
  /// Throws usage_error if the shape does not fit in `elements`.
  view3(const view<T>& elements, std::integral auto planes, std::integral auto rows, std::integral auto cols,
        std::integral auto pitch, std::integral auto plane_pitch, detail::site where = detail::site::here())
      : view3(elements, {{wide(planes), wide(rows), wide(cols)}, {wide(plane_pitch), wide(pitch), 1}}, where) {}
  /// With no gap between rows or planes.
  view3(const view<T>& elements, std::integral auto planes, std::integral auto rows, std::integral auto cols,
        detail::site where = detail::site::here())
      : view3(elements, planes, rows, cols, cols, detail::plane_size(wide(rows), wide(cols)), where) {}
  /// Of a std::mdspan whose rows are contiguous.
  template <detail::mdspan_of<T, 3> Span>
  view3(const Span& span, detail::site where = detail::site::here())
      : shape_(detail::row_major(detail::grid_of(span, where), where)), elements_(span.data_handle(), shape_.reach()) {
    elements_.notes_.is_composite = true;
  }
  /// A read-only view of the same volume.
  template <class U>
    requires std::is_same_v<const U, T>
  view3(const view3<U>& other) : shape_(other.shape_), elements_(other.elements_) {}

  /// The shape, in elements.
  [[nodiscard]] std::int64_t planes() const { return shape_.extents[0]; }
  [[nodiscard]] std::int64_t rows() const { return shape_.extents[1]; }
  [[nodiscard]] std::int64_t cols() const { return shape_.extents[2]; }
  [[nodiscard]] std::int64_t pitch() const { return shape_.strides[1]; }
  [[nodiscard]] std::int64_t plane_pitch() const { return shape_.strides[0]; }
  /// From the first element to the last, with the gaps.
  [[nodiscard]] view<T> elements() const { return elements_; }

  /// Inside a kernel: the element, to read or assign.
  auto& operator()(const detail::subscript& plane, const detail::subscript& row, const detail::subscript& col) const {
    using detail::operand_of;
    return elements_[detail::volume_position(plane, row, col,
                                             {operand_of(planes()), operand_of(rows()), operand_of(cols()),
                                              operand_of(pitch()), operand_of(plane_pitch())})];
  }

  /// The box of `planes` by `rows` by `cols` whose first element is at (`plane`, `row`, `col`).
  [[nodiscard]] view3 block(std::int64_t plane, std::int64_t row, std::int64_t col, std::int64_t planes,
                            std::int64_t rows, std::int64_t cols, detail::site where = detail::site::here()) const {
    const std::array first{plane, row, col};
    const detail::grid box{{planes, rows, cols}, shape_.strides};
    for (std::size_t d = 0; d < first.size(); ++d) {
      if (first[d] < 0 || box.extents[d] < 0 || box.extents[d] > shape_.extents[d] - first[d])
        detail::refuse(where, "the block reaches outside its view3.\nMove it, or make it smaller.");
    }
    const auto offset = static_cast<std::size_t>(box.reach() == 0 ? 0 : plane * plane_pitch() + row * pitch() + col);
    return {elements_.subview(offset, elements_.size() - offset), box, where};
  }

  /// One plane.
  [[nodiscard]] view2<T> plane(std::int64_t index, detail::site where = detail::site::here()) const {
    return {block(index, 0, 0, 1, rows(), cols(), where).elements_, rows(), cols(), pitch(), where};
  }

 private:
  template <class>
  friend class view3;

  view3(const view<T>& elements, const detail::grid& shape, detail::site where)
      : shape_(shape), elements_(elements.subview(0, detail::volume_extent(elements.size(), shape, where))) {
    elements_.notes_.is_composite = true;
  }

  static std::int64_t wide(std::integral auto number) { return static_cast<std::int64_t>(number); }

  detail::grid shape_{{0, 0, 0}};
  view<T> elements_;
};

template <class Elements, std::integral... Extents>
view3(Elements&&, Extents...) -> view3<typename decltype(view(std::declval<Elements>()))::element_type>;
template <detail::mdspan<3> Span>
view3(const Span&) -> view3<typename Span::element_type>;

/// As for a view: vouches that no item touches an element that another writes.
template <class T>
view3<T> disjoint(const view3<T>& volume) {
  return {disjoint(volume.elements()), volume.planes(), volume.rows(), volume.cols(), volume.pitch(),
          volume.plane_pitch()};
}

/// As for a view: vouches that races are meant.
template <class T>
view3<T> racy(const view3<T>& volume) {
  return {racy(volume.elements()), volume.planes(), volume.rows(), volume.cols(), volume.pitch(), volume.plane_pitch()};
}

/// A view3 as a parameter of a yoke::kernel, or of a function that kernels call. It exists only inside a kernel.
template <class T>
class span3 {  // NOLINT(bugprone-exception-escape): its moves are not noexcept.
 public:
  using element_type = T;

  /// From elements and a shape, or from a view3 or another span3.
  span3(span<T> elements, const i64& planes, const i64& rows, const i64& cols, const i64& pitch, const i64& plane_pitch)
      : elements_(elements), planes_(planes), rows_(rows), cols_(cols), pitch_(pitch), plane_pitch_(plane_pitch) {}
  template <class U>
    requires std::is_convertible_v<view3<U>, view3<T>>
  span3(const view3<U>& volume)
      : span3(volume.elements(), volume.planes(), volume.rows(), volume.cols(), volume.pitch(), volume.plane_pitch()) {}
  template <class U>
    requires std::is_same_v<const U, T>
  span3(const span3<U>& other)
      : span3(other.elements(), other.planes(), other.rows(), other.cols(), other.pitch(), other.plane_pitch()) {}

  /// As for a view3, but the shape is traced.
  [[nodiscard]] i64 planes() const { return planes_; }
  [[nodiscard]] i64 rows() const { return rows_; }
  [[nodiscard]] i64 cols() const { return cols_; }
  [[nodiscard]] i64 pitch() const { return pitch_; }
  [[nodiscard]] i64 plane_pitch() const { return plane_pitch_; }
  [[nodiscard]] span<T> elements() const { return elements_; }

  /// The element, to read or assign.
  auto& operator()(const detail::subscript& plane, const detail::subscript& row, const detail::subscript& col) const {
    return elements_[detail::volume_position(
        plane, row, col, {planes_.handle(), rows_.handle(), cols_.handle(), pitch_.handle(), plane_pitch_.handle()})];
  }

 private:
  span<T> elements_;
  i64 planes_;
  i64 rows_;
  i64 cols_;
  i64 pitch_;
  i64 plane_pitch_;
};

}  // namespace yoke
