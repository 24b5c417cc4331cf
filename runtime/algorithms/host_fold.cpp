#include "algorithms/host_fold.hpp"

#include <cmath>
#include <numeric>

#include "ir/float_mode.hpp"

namespace yoke::runtime {
namespace {

/// The even and the odd columns apart, as in tile_kernel.cpp. Those that have no value would change nothing.
template <class T, class Combine>
T fold_row(const T* columns, std::size_t count, T identity, Combine combine) {
  std::array<T, 2> chains{identity, identity};
#pragma GCC unroll 32
  for (std::size_t k = 0; k + 1 < count; k += 2)
    chains = {combine(chains[0], columns[k]), combine(chains[1], columns[k + 1])};
  return combine(count % 2 == 0 ? chains[0] : combine(chains[0], columns[count - 1]), chains[1]);
}

/// Returns the tiles' results, which replace the first values.
template <std::size_t Columns, class T, class Combine>
std::span<T> fold_one_level(std::span<T> values, std::size_t rows, T identity, Combine combine) {
  const std::size_t whole = values.size() - values.size() % Columns;
  std::size_t tiles = 0;
  for (std::size_t first = 0; first < whole; first += rows * Columns) {
    T* const columns = &values[first];
    if (rows > 1) {
      for (T& column : std::span(columns, Columns)) column = combine(identity, column);
      for (std::size_t row = first + Columns; row < std::min(first + rows * Columns, whole); row += Columns)
        std::transform(columns, columns + Columns, &values[row], columns, combine);
    }
    values[tiles++] = fold_row(columns, Columns, identity, combine);
  }
  if (whole < values.size()) values[tiles++] = fold_row(&values[whole], values.size() - whole, identity, combine);
  return values.first(tiles);
}

template <class T, class Combine>
T fold_in_tree(const fold_operator& op, fold_level level, std::span<T> values, T identity, Combine combine) {
  constexpr std::size_t most = most_tile_columns;
  do {
    const auto rows = static_cast<std::size_t>(level.rows);
    values = level.columns == most ? fold_one_level<most>(values, rows, identity, combine)
                                   : fold_one_level<most / 2>(values, rows, identity, combine);
    level = fold_level({&op, 1}, std::ssize(values), upper_rows);
  } while (values.size() > 1);
  return values[0];
}

/// The first value that no other beats. Any number beats a NaN.
template <class T, class Beats>
detail::folded first_extreme(std::span<T> values, Beats beats) {
  auto best = std::ranges::find_if(values, [](T value) { return !std::isnan(value); });
  if (best == values.end()) best = values.begin();
  for (auto next = best; next != values.end();) {
    best = next;
    next = std::find_if(best + 1, values.end(), [&, held = *best](T value) { return beats(value, held); });
  }
  return {detail::to_bits(*best), best - values.begin()};
}

// Only a fold of floating-point numbers can tell one order from another.
template <class T>
detail::folded fold_as(const fold_operator& op, std::size_t leaf, const fold_level& level,
                       const detail::memory& array) {
  const std::span values(static_cast<T*>(array.data), static_cast<std::size_t>(array.count));
  if constexpr (std::is_floating_point_v<T>) {
    const T identity = detail::from_bits<T>(op.identity[leaf].payload);
    const auto by = [&](auto combine) {
      return detail::folded{detail::to_bits(fold_in_tree(op, level, values, identity, combine))};
    };
    if (op.effect() == ir::op::add) return by(std::plus<T>());
    if (op.kind == detail::fold_kind::min) return by([](T a, T b) { return b < a ? b : a; });
    if (op.kind == detail::fold_kind::max) return by([](T a, T b) { return a < b ? b : a; });
  } else {
    if (op.kind == detail::fold_kind::mean)
      return {detail::to_bits(static_cast<double>(std::accumulate(values.begin(), values.end(), ir::wide{0})))};
    const auto add = [](std::uint64_t total, T value) { return total + detail::to_bits(value); };
    if (op.effect() == ir::op::add) return {std::accumulate(values.begin(), values.end(), std::uint64_t{0}, add)};
  }
  return op.effect() == ir::op::min ? first_extreme(values, std::less<T>()) : first_extreme(values, std::greater<T>());
}

}  // namespace

detail::folded fold_to_root(const fold_operator& op, std::size_t leaf, const fold_level& level,
                            const detail::memory& values) {
  const ir::standard_float_mode mode;
  switch (values.type) {
    case ir::scalar::i8: return fold_as<std::int8_t>(op, leaf, level, values);
    case ir::scalar::i16: return fold_as<std::int16_t>(op, leaf, level, values);
    case ir::scalar::u16: return fold_as<std::uint16_t>(op, leaf, level, values);
    case ir::scalar::i32: return fold_as<std::int32_t>(op, leaf, level, values);
    case ir::scalar::u32: return fold_as<std::uint32_t>(op, leaf, level, values);
    case ir::scalar::i64: return fold_as<std::int64_t>(op, leaf, level, values);
    case ir::scalar::u64: return fold_as<std::uint64_t>(op, leaf, level, values);
    case ir::scalar::f32: return fold_as<float>(op, leaf, level, values);
    case ir::scalar::f64: return fold_as<double>(op, leaf, level, values);
    default: return fold_as<std::uint8_t>(op, leaf, level, values);
  }
}

}  // namespace yoke::runtime
