#include "api/element_grids.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "api/launching.hpp"

namespace yoke::detail {
namespace {

bool has_no_gaps_between_rows(const element_grid& grid) { return grid.rows == 1 || grid.pitch == grid.cols; }

/// The size of the widest word of which the elements consist, and for which they are aligned.
std::int64_t word_size_of(const element_grid& grid) {
  return std::gcd(std::gcd(grid.element_size, 8), std::gcd(ir::address_of(grid.elements), grid.elements.stride));
}

scalar word_type(std::int64_t size) {
  return size == 8 ? scalar::u64 : size == 4 ? scalar::u32 : size == 2 ? scalar::u16 : scalar::u8;
}

/// Inside a kernel: a grid's words.
class grid_words {
 public:
  grid_words(const element_grid& grid, std::int64_t word_size)
      : row_words_(ir::record_argument(grid.pitch * (grid.element_size / word_size))) {
    // Only numbers lie apart, as fields of structs, and a number is one word.
    const auto stride = static_cast<std::uint32_t>(grid.element_size == word_size ? grid.elements.stride : word_size);
    array_ = record_array({.data = grid.elements.data,
                           .count = (hull_of_grid(grid).size() - word_size) / stride + 1,
                           .stride = stride,
                           .type = word_type(word_size),
                           .life = grid.elements.life});
  }

  [[nodiscard]] operand at(const i64& row, const i64& word) const {
    return record_element(array_, (row * row_words_ + word).handle(), {});
  }

  void store(const i64& row, const i64& word, operand value) const {
    operand place = at(row, word);
    record_assignment(place, value);
  }

 private:
  i64 row_words_;
  array_handle array_{};
};

/// A launch with `cols` items for each of `rows`, which together stand for `elements`.
struct word_launch {
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t elements;
  std::int64_t word_size;

  /// `body` gets a row and a column.
  report run(support::function_ref<void(const i64&, const i64&)> body, const options& settings, site where) const {
    const index_space items = rows == 1 ? range(0, cols).space() : range2(rows, cols).space();
    return runtime::run_or_queue(items, settings, where, [&](runtime::workspace& space, runtime::launch& call) {
      call.source.has_own_items = true;
      call.users_items = elements;
      auto trace = [&] {
        // The indices must be the first that a trace records.
        const i64 first(record_parameter(scalar::i64));
        if (rows == 1) return body(0, first);
        body(first, i64(record_parameter(scalar::i64)));
      };
      ir::record_trace(space.recorded, body_of(trace, trace), call.source);
      return runtime::bind(*runtime::program_for(space.recorded, static_cast<std::uintptr_t>(word_size)), space, call);
    });
  }
};

}  // namespace

element_grid rows_of(element_grid grid, ir::interval rows) {
  grid.elements.data = static_cast<std::byte*>(grid.elements.data) + rows.first * row_bytes(grid);
  grid.rows = rows.size();
  return grid;
}

ir::strided_set bytes_of_grid(const element_grid& grid) {
  ir::strided_set bytes{ir::address_of(grid.elements), grid.element_size};
  bytes.repeat({grid.elements.stride, grid.cols});
  bytes.repeat({row_bytes(grid), grid.rows});
  return bytes;
}

ir::interval hull_of_grid(const element_grid& grid) {
  return {ir::address_of(grid.elements), static_cast<std::int64_t>(bytes_of_grid(grid).end())};
}

report launch_fill(const element_grid& to, std::span<const std::uint64_t> value, const options& settings, site where) {
  constexpr std::int64_t most_arguments = 16;
  const std::int64_t size = word_size_of(to);
  const std::int64_t words = to.element_size / size;
  std::vector<std::int64_t> pattern(static_cast<std::size_t>(words));
  for (std::size_t k = 0, bytes = static_cast<std::size_t>(size); k < pattern.size(); ++k)
    std::memcpy(&pattern[k], std::as_bytes(value).data() + k * bytes, bytes);
  if (std::ranges::count(pattern, pattern[0]) == words) pattern.resize(1);

  // An item stores the pattern once, or one word of a long one.
  const std::int64_t per_item = std::ssize(pattern) <= most_arguments ? std::ssize(pattern) : 1;
  const std::int64_t rows = has_no_gaps_between_rows(to) ? 1 : to.rows;
  const auto body = [&](const i64& row, const i64& col) {
    const grid_words target(to, size);
    if (std::ssize(pattern) > most_arguments)
      return target.store(row, col, view(pattern)[col % i64(ir::record_argument(words))].handle());
    for (std::int64_t k = 0; k < per_item; ++k)
      target.store(row, col * per_item + k, ir::record_argument(pattern[static_cast<std::size_t>(k)]));
  };
  return word_launch{rows, elements_in(to) / rows * words / per_item, elements_in(to), size}.run(body, settings, where);
}

report launch_copy(const element_grid& from, const element_grid& to, const options& settings, site where) {
  const std::int64_t size = std::min(word_size_of(from), word_size_of(to));
  const std::int64_t rows = has_no_gaps_between_rows(from) && has_no_gaps_between_rows(to) ? 1 : to.rows;
  const auto body = [&](const i64& row, const i64& col) {
    const grid_words source(from, size);
    grid_words(to, size).store(row, col, source.at(row, col));
  };
  const std::int64_t words = elements_in(to) * (to.element_size / size);
  return word_launch{rows, words / rows, elements_in(to), size}.run(body, settings, where);
}

}  // namespace yoke::detail
