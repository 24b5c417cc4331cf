#pragma once

#include <yoke/operators.hpp>
#include <yoke/view.hpp>

namespace yoke {
namespace detail {

/// The elements from a matrix's first to its last. Throws usage_error unless they are among `available`.
std::size_t matrix_extent(std::size_t available, std::int64_t rows, std::int64_t cols, std::int64_t pitch, site where);

/// `row * pitch + col`, for an access that is out of bounds unless `col` is below `cols`.
subscript matrix_position(const subscript& row, const subscript& col, operand pitch, operand cols);

}  // namespace detail

/// A matrix whose rows begin `pitch` elements apart in a view, a buffer or a container. A device gets only the
/// rectangle that its items touch.
template <class T>
class view2 {
 public:
  using element_type = T;

  /// An empty matrix.
  view2() = default;
  /// Throws usage_error if the shape does not fit in `elements`.
  template <std::integral Rows, std::integral Cols, std::integral Pitch>
  view2(const view<T>& elements, Rows rows, Cols cols, Pitch pitch, detail::site where = detail::site::here())
      : rows_(static_cast<std::int64_t>(rows)),
        cols_(static_cast<std::int64_t>(cols)),
        pitch_(static_cast<std::int64_t>(pitch)),
        elements_(elements.subview(0, detail::matrix_extent(elements.size(), rows_, cols_, pitch_, where))) {}
  /// With no gap between rows.
  template <std::integral Rows, std::integral Cols>
  view2(const view<T>& elements, Rows rows, Cols cols, detail::site where = detail::site::here())
      : view2(elements, rows, cols, cols, where) {}
  /// Of a std::mdspan whose rows are contiguous.
  template <detail::mdspan_of<T, 2> Span>
  view2(const Span& span, detail::site where = detail::site::here())
      : view2(span.data_handle(), detail::row_major(detail::grid_of(span, where), where)) {}
  /// A read-only view of the same matrix.
  template <class U>
    requires std::is_same_v<const U, T>
  view2(const view2<U>& other) : view2(other.elements(), other.rows(), other.cols(), other.pitch()) {}

  /// The shape, in elements.
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t cols() const { return cols_; }
  [[nodiscard]] std::int64_t pitch() const { return pitch_; }
  /// From the first element to the last, with the gaps between rows.
  [[nodiscard]] view<T> elements() const { return elements_; }

  /// Inside a kernel: the element, to read or assign.
  auto& operator()(const detail::subscript& row, const detail::subscript& col) const {
    return elements_[detail::matrix_position(row, col, detail::operand_of(pitch_), detail::operand_of(cols_))];
  }

  /// The rectangle of `rows` by `cols` whose first element is at (`row`, `col`).
  [[nodiscard]] view2 block(std::int64_t row, std::int64_t col, std::int64_t rows, std::int64_t cols,
                            detail::site where = detail::site::here()) const {
    if (row < 0 || col < 0 || rows < 0 || cols < 0 || rows > rows_ - row || cols > cols_ - col)
      detail::refuse(where, "the block reaches outside its view2.\nMove it, or make it smaller.");
    const auto offset = static_cast<std::size_t>(rows == 0 || cols == 0 ? 0 : row * pitch_ + col);
    return {elements_.subview(offset, elements_.size() - offset), rows, cols, pitch_, where};
  }

 private:
  view2(T* data, const detail::grid& shape)
      : view2({data, shape.reach()}, shape.extents[1], shape.extents[2], shape.strides[1]) {}

  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  std::int64_t pitch_ = 0;
  view<T> elements_;
};

template <class Elements, std::integral... Extents>
view2(Elements&&, Extents...) -> view2<typename decltype(view(std::declval<Elements>()))::element_type>;
template <detail::mdspan<2> Span>
view2(const Span&) -> view2<typename Span::element_type>;

/// As for a view: vouches that no item touches an element that another writes.
template <class T>
view2<T> disjoint(const view2<T>& matrix) {
  return {disjoint(matrix.elements()), matrix.rows(), matrix.cols(), matrix.pitch()};
}

/// As for a view: vouches that races are meant.
template <class T>
view2<T> racy(const view2<T>& matrix) {
  return {racy(matrix.elements()), matrix.rows(), matrix.cols(), matrix.pitch()};
}

/// A matrix parameter of a yoke::kernel, or of a function that kernels call. It exists only inside a kernel.
template <class T>
class span2 {  // NOLINT(bugprone-exception-escape): its moves are not noexcept.
 public:
  using element_type = T;

  /// From elements and a shape, or from a view2 or another span2.
  span2(span<T> elements, const i64& rows, const i64& cols, const i64& pitch)
      : elements_(elements), rows_(rows), cols_(cols), pitch_(pitch) {}
  template <class U>
    requires std::is_convertible_v<view2<U>, view2<T>>
  span2(const view2<U>& matrix) : span2(matrix.elements(), matrix.rows(), matrix.cols(), matrix.pitch()) {}
  template <class U>
    requires std::is_same_v<const U, T>
  span2(const span2<U>& other) : span2(other.elements(), other.rows(), other.cols(), other.pitch()) {}

  /// As for a view2, but the shape is traced.
  [[nodiscard]] i64 rows() const { return rows_; }
  [[nodiscard]] i64 cols() const { return cols_; }
  [[nodiscard]] i64 pitch() const { return pitch_; }
  [[nodiscard]] span<T> elements() const { return elements_; }

  /// The element, to read or assign.
  auto& operator()(const detail::subscript& row, const detail::subscript& col) const {
    return elements_[detail::matrix_position(row, col, pitch_.handle(), cols_.handle())];
  }

 private:
  span<T> elements_;
  i64 rows_;
  i64 cols_;
  i64 pitch_;
};

}  // namespace yoke
