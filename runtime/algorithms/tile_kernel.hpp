#pragma once

// The kernel of teams that folds a tile, as fold_tree.hpp describes.

#include "algorithms/fold_tiles.hpp"
#include "algorithms/item_walk.hpp"

namespace yoke::runtime {

class tile_kernel {
 public:
  explicit tile_kernel(const fold_job& job) : job_(job), level_(job.level) {}

  void declare(launch_inputs& inputs);
  /// After `declare`: whether its items lie in several rows of a box.
  [[nodiscard]] bool walks_rows() const { return items_.axes() > 1; }
  /// After `declare`, in the same trace.
  void trace(const i64& tile, detail::site where);

 private:
  /// A variable and, for an argmin or argmax, where in the tile its value is from.
  struct candidate {
    leaves value;
    detail::operand row{};
    detail::operand column{};
  };

  /// Takes one of a member's items: its indices, its position, and its row in the tile.
  using visitor = support::function_ref<void(const leaves&, const i64&, const i32&)>;

  [[nodiscard]] bool has_long_rows() const;
  [[nodiscard]] i64 first_row(const i64& tile) const;
  /// The whole ones. A tile with none has the values that are left over.
  [[nodiscard]] i32 rows_in(const i64& tile) const;
  [[nodiscard]] i32 left_over() const;
  void walk_neighbours(const i64& tile, const i64& column, visitor visit) const;
  void walk_column(const i64& tile, const i64& column, visitor visit) const;
  void walk_long_rows(const i64& tile, const i64& column, visitor visit) const;
  [[nodiscard]] std::vector<candidate> fold_column(const i64& tile, const i64& column) const;
  void absorb(const fold_operator& op, candidate& best, const candidate& other) const;
  [[nodiscard]] candidate fold_members(const fold_operator& op, const team_values& of_members) const;
  void keep_result(const i64& tile, std::span<const team_values> of_members) const;

  const fold_job& job_;
  const fold_level& level_;
  traced_box items_;
  detail::operand count_;
  detail::operand whole_rows_;
  leaves identities_;  ///< Of the user's operators.
  /// The level's, with those in place of plain ones.
  std::vector<fold_operator> operators_;
};

}  // namespace yoke::runtime
