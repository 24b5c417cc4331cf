#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <limits>
#include <yoke/detail/record.hpp>

namespace yoke {
namespace detail {

template <std::integral T>
std::int64_t to_index(T value, site where) {
  if constexpr (std::is_unsigned_v<T> && sizeof(T) >= sizeof(std::int64_t)) {
    if (value > static_cast<T>(std::numeric_limits<std::int64_t>::max())) {
      refuse(where, "a range's bound is 2^63 or more.\nAn unsigned subtraction such as size() - 1 may have wrapped.");
    }
  }
  return static_cast<std::int64_t>(value);
}

/// A range of any rank, in the last `rank` of three dimensions.
struct index_space {
  unsigned rank = 1;
  std::array<std::int64_t, 3> first{0, 0, 0};
  std::array<std::int64_t, 3> last{1, 1, 1};
};

}  // namespace detail

/// The indices from `first` up to but not including `last`. It is empty unless first < last.
struct range {
  static constexpr unsigned rank = 1;  ///< The number of dimensions.

  template <std::integral First, std::integral Last>
  range(First from, Last to, detail::site where = detail::site::here())
      : first(detail::to_index(from, where)), last(detail::to_index(to, where)) {}

  /// Internal.
  [[nodiscard]] detail::index_space space() const { return {rank, {0, 0, first}, {1, 1, last}}; }

  /// The bounds.
  std::int64_t first;
  std::int64_t last;
};

/// Every (row, col) from (0, 0), or within two ranges. Neighbouring columns run side by side, so they should be
/// neighbours in memory.
struct range2 {
  static constexpr unsigned rank = 2;  ///< The number of dimensions.

  template <std::integral Rows, std::integral Cols>
  range2(Rows row_count, Cols col_count, detail::site where = detail::site::here())
      : rows(detail::to_index(row_count, where)), cols(detail::to_index(col_count, where)) {}

  range2(const range& of_rows, const range& of_cols)
      : rows(of_rows.last), cols(of_cols.last), first_row(of_rows.first), first_col(of_cols.first) {}

  /// Internal.
  [[nodiscard]] detail::index_space space() const { return {rank, {0, first_row, first_col}, {1, rows, cols}}; }

  /// Where each dimension ends.
  std::int64_t rows;
  std::int64_t cols;
  /// Where each begins.
  std::int64_t first_row = 0;
  std::int64_t first_col = 0;
};

/// Every (plane, row, col) from (0, 0, 0), or within three ranges.
struct range3 {
  static constexpr unsigned rank = 3;  ///< The number of dimensions.

  template <std::integral Planes, std::integral Rows, std::integral Cols>
  range3(Planes plane_count, Rows row_count, Cols col_count, detail::site where = detail::site::here())
      : planes(detail::to_index(plane_count, where)),
        rows(detail::to_index(row_count, where)),
        cols(detail::to_index(col_count, where)) {}

  range3(const range& of_planes, const range& of_rows, const range& of_cols)
      : planes(of_planes.last),
        rows(of_rows.last),
        cols(of_cols.last),
        first_plane(of_planes.first),
        first_row(of_rows.first),
        first_col(of_cols.first) {}

  /// Internal.
  [[nodiscard]] detail::index_space space() const {
    return {rank, {first_plane, first_row, first_col}, {planes, rows, cols}};
  }

  /// Where each dimension ends.
  std::int64_t planes;
  std::int64_t rows;
  std::int64_t cols;
  /// Where each begins.
  std::int64_t first_plane = 0;
  std::int64_t first_row = 0;
  std::int64_t first_col = 0;
};

/// One item of a range, for inspect_item: `7`, or `{2, 3}`.
struct item_indices {
  template <std::integral... Index>
    requires(sizeof...(Index) >= 1 && sizeof...(Index) <= 3)
  item_indices(Index... index) : rank(sizeof...(Index)) {
    std::size_t d = 3 - rank;
    ((indices[d++] = static_cast<std::int64_t>(index)), ...);
  }

  unsigned rank;                          ///< How many indices it has.
  std::array<std::int64_t, 3> indices{};  ///< In the last `rank` places.
};

/// A range, a range2 or a range3.
template <class T>
concept index_range = std::same_as<T, range> || std::same_as<T, range2> || std::same_as<T, range3>;

namespace detail {

/// A count stands for the range from 0.
template <class T>
concept range_or_count = index_range<T> || std::integral<T>;

template <range_or_count T>
auto as_range(const T& items, site where) {
  if constexpr (index_range<T>) {
    return items;
  } else {
    return range(0, items, where);
  }
}

}  // namespace detail
}  // namespace yoke
