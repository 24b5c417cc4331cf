#pragma once

// A reduction is a fixed tree of folds. The values are laid out in short rows, and a tile is some rows. A team folds
// one tile: each member folds a column in a register, so neighbours read neighbouring elements, and the first member
// folds what they leave in the team's memory. The next level folds the tiles' results in the same way.
//
// That takes values out of their order. For an operator that may not commute, a member's values are neighbours instead.

#include "algorithms/fold_operator.hpp"

namespace yoke::runtime {

/// Of the first level, for that many values.
std::int32_t rows_per_tile(std::int64_t values);

inline constexpr std::int32_t most_tile_columns = 64;

/// One level of the tree, for several operators at once. The values that do not fill a row are a tile of their own.
class fold_level {
 public:
  /// Inside a kernel: the leaves of all the operators' values at a position.
  using producer = support::function_ref<leaves(const i64&)>;

  /// With `is_brief`, the code for a value is written twice, so that whole rows need no masks.
  fold_level(std::span<const fold_operator> operators, std::int64_t count, std::int32_t rows, bool is_brief = true);

  /// At least one.
  [[nodiscard]] std::int64_t tiles() const;
  [[nodiscard]] std::int64_t tile_size() const { return std::int64_t{rows_} * columns_; }
  /// A tile's result has each operator's leaves, and after those of an argmin or argmax its position in the level.
  [[nodiscard]] leaves result_types() const;

  /// Folds those tiles. `keep(tile, result)` runs inside the kernel.
  report run(range tiles, const users_checks& users, std::uint64_t identity, producer produce,
             support::function_ref<void(const i64&, const leaves&)> keep, const options& settings,
             detail::site where) const;

  /// The bits that `run` gives for a tile, without a launch. There is one operator: a sum, a minimum or a maximum.
  [[nodiscard]] std::uint64_t fold_directly(support::function_ref<std::uint64_t(std::int64_t)> value,
                                            std::int64_t tile) const;

 private:
  /// A variable and, for an argmin or argmax, where in the tile its value is from.
  struct candidate {
    leaves value;
    detail::operand row{};
    detail::operand column{};
  };

  [[nodiscard]] std::int64_t whole_rows() const { return count_ / columns_; }
  [[nodiscard]] std::int64_t whole_tiles() const { return (whole_rows() + rows_ - 1) / rows_; }

  [[nodiscard]] i64 first_row(const i64& tile) const;
  void walk(const i64& tile, const i64& column, support::function_ref<void(const i64&, const i32&)> visit) const;
  [[nodiscard]] std::vector<candidate> fold_column(producer produce, const i64& tile, const i64& column) const;
  void absorb(const fold_operator& op, candidate& best, const candidate& other) const;
  [[nodiscard]] candidate fold_members(const fold_operator& op, const team_values& of_members) const;

  std::span<const fold_operator> operators_;
  std::int64_t count_;
  std::int32_t rows_;
  bool is_brief_;
  std::int32_t columns_ = most_tile_columns;  ///< As many as four of the widest vector registers hold.
  bool is_in_order_ = false;
};

}  // namespace yoke::runtime
