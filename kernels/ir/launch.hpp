#pragma once

// What a function runs on: the items, and the present values and arrays.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/function.hpp"

namespace yoke::ir {

/// The items from `first` up to but not including `last`, in each dimension.
struct box {
  point first{0, 0, 0};
  point last{1, 1, 1};

  [[nodiscard]] std::int64_t extent(unsigned dimension) const { return last[dimension] - first[dimension]; }
  [[nodiscard]] std::int64_t items() const { return extent(0) * extent(1) * extent(2); }
  bool operator==(const box&) const = default;

  /// The item at a position in row-major order, and the reverse.
  [[nodiscard]] point item_at(std::int64_t position) const {
    point item = first;
    for (unsigned d = dimensions; d-- > 0; position /= extent(d)) item[d] += position % extent(d);
    return item;
  }
  [[nodiscard]] std::int64_t position_of(const point& item) const {
    return ((item[0] - first[0]) * extent(1) + (item[1] - first[1])) * extent(2) + (item[2] - first[2]);
  }
};

/// Calls `visit` with each of the at most five boxes that hold the items of `whole` from position `from` up to `to`,
/// counted in row-major order.
template <class Visit>
void for_each_box(const box& whole, std::int64_t from, std::int64_t to, const Visit& visit) {
  const point step{whole.extent(1) * whole.extent(2), whole.extent(2), 1};
  while (from < to) {
    box part = whole;
    for (unsigned d = 0; d < dimensions; ++d) {
      part.first[d] += from / step[d] % whole.extent(d);
      const std::int64_t fit = from % step[d] == 0 ? (to - from) / step[d] : 0;
      const std::int64_t count = std::min(fit, whole.last[d] - part.first[d]);
      part.last[d] = part.first[d] + std::max<std::int64_t>(count, 1);
      if (count > 0) break;
    }
    visit(part);
    from += part.items();
  }
}

/// One launch's inputs. `arrays` runs parallel to the function's, with empty entries for private arrays.
struct bindings {
  std::span<const std::uint64_t> values;
  std::span<const detail::memory> arrays;
  /// For a foreign kernel, if the host can take part: runs the slabs from one position up to another, on its threads.
  const std::function<void(std::int64_t, std::int64_t)>* host_share = nullptr;
};

inline bool host_can_run(const function& kernel, const bindings& bound) {
  return !kernel.foreign || bound.host_share != nullptr;
}

/// A kernel as messages name it.
struct origin {
  std::string_view name;
  detail::site where;
  /// The launch's items are not the user's, as where each folds many of those. Messages then name none.
  bool has_own_items = false;

  /// `blur.cpp:41: kernel "blur"`, with `at` in place of the kernel's own line if it is known.
  [[nodiscard]] std::string prefix(detail::site at = {}) const;
};

/// "7" or "(2, 3)".
std::string describe_item(const point& item, unsigned rank);

/// The same for a member, in as many dimensions as its team has.
std::string describe_member(const function& kernel, const point& member);

/// "a view of 100 floats".
std::string describe_array(const function& kernel, const bindings& bound, std::size_t array);

/// An access to an element that does not exist.
struct fault {
  instruction access;
  std::int64_t element = 0;  ///< Or the column, if `columns` is set.
  std::optional<std::int64_t> columns{};
  std::optional<point> item{};
  unsigned rank = 1;
  std::optional<point> member{};
};

[[noreturn]] void throw_out_of_bounds(const function& kernel, const bindings& bound, const origin& source,
                                      const fault& found);

/// One side of a race.
struct racing_access {
  id at;
  point item;
  std::optional<point> member{};  ///< If both are of one team, in one phase.
};

/// Throws race_error. `element` is what `one` touches.
[[noreturn]] void throw_race(const function& kernel, const bindings& bound, const origin& source, std::int64_t element,
                             const racing_access& one, const racing_access& other);

/// Throws usage_error for the view of a buffer that is gone. `who` begins the message.
[[noreturn]] void refuse_freed(const std::string& who);

/// The number of elements of an array in this launch.
inline std::int64_t count_of(const function& kernel, const bindings& bound, std::size_t array) {
  return kernel.arrays[array].is_private() ? kernel.arrays[array].private_count : bound.arrays[array].count;
}

inline std::int64_t address_of(const detail::memory& array) { return reinterpret_cast<std::intptr_t>(array.data); }

/// The bytes from an array's first element to the end of its last.
inline std::int64_t extent_of(const detail::memory& array) {
  return array.count == 0 ? 0 : (array.count - 1) * array.stride + size_of(array.type);
}

}  // namespace yoke::ir
