#include "algorithms/fold_tree.hpp"

namespace yoke::runtime {

// Few rows leave items for many devices, and many leave few results: at most 2^15 up to 2^47 values. Each number is
// compiled apart, so there are only a few.
std::int32_t rows_per_tile(std::int64_t values) {
  constexpr std::array<std::int32_t, 8> by_size{1, 8, 64, 128, 1 << 12, 1 << 17, 1 << 22, 1 << 27};
  std::size_t size = 0;
  for (std::int64_t left = (values - 1) >> 12; left > 0 && size + 1 < by_size.size(); left >>= 5) ++size;
  return by_size[size];
}

fold_level::fold_level(std::span<const fold_operator> folds, std::int64_t values, std::int32_t tile_rows)
    : operators(folds), count(values), rows(tile_rows) {
  for (const fold_operator& op : operators) {
    is_in_order = is_in_order || !op.commutes;
    for (const detail::operand& leaf : op.identity) {
      if (ir::size_of(leaf.type) == 8) columns = most_tile_columns / 2;
    }
  }
}

leaves fold_level::result_types() const {
  leaves types;
  for (const fold_operator& op : operators) {
    types.insert(types.end(), op.identity.begin(), op.identity.end());
    if (op.has_positions()) types.push_back(detail::operand_of(std::int64_t{0}));
  }
  return types;
}

}  // namespace yoke::runtime
