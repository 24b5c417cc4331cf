#pragma once

#include "calc/criteria.hpp"

namespace calc {

/// Finds the places of a range whose keys meet criteria. A place has one key on each *axis*, and is an *entry* here.
/// The entries are sorted into leaves under a binary tree, whose nodes know the least and the greatest key below them,
/// so a search takes or skips most nodes whole. It visits about log n of them if at most one axis has inequalities, and
/// √n with two. A range that moves makes its places such an axis.
class match_tree {
 public:
  static constexpr std::int64_t leaf = 16;

  struct test {
    std::size_t axis;
    criterion condition;
  };

  /// `keys` has for each axis those of all places, and `places` those that count, rising. The first `equations` axes
  /// will be asked for one value at a time.
  match_tree(std::vector<std::vector<std::int64_t>> keys, std::vector<std::int32_t> places, std::size_t equations,
             bool range_moves);

  /// Inside a kernel: finds the entries among `places` that pass all tests. `whole`, unless it is null, is called with
  /// nodes that have only such entries, and `single` with each of the others.
  void search(std::span<const test> tests, const key_span& places, const std::function<void(const i64& node)>& whole,
              const std::function<void(const i64& entry)>& single) const;
  /// Inside a kernel: calls `of_leaf` with each leaf and its entries, and then `of_parent` with each higher node and
  /// its children, from the bottom up.
  void for_each_node(const std::function<void(const i64& node, const key_span& entries)>& of_leaf,
                     const std::function<void(const i64& node, const key_span& children)>& of_parent) const;

  /// Inside a kernel.
  [[nodiscard]] i64 key_of(const i64& entry, std::size_t axis) const { return reading(keys_[axis])[entry]; }
  [[nodiscard]] i64 place_of(const i64& entry) const { return reading(places_)[entry]; }
  [[nodiscard]] key_span keys_under(const i64& node, std::size_t axis) const;
  [[nodiscard]] key_span places_under(const i64& node) const { return keys_under(node, keys_.size()); }

  [[nodiscard]] std::int64_t nodes() const { return levels_.back(); }
  [[nodiscard]] std::int64_t bytes() const;

 private:
  /// While the keys are by place. The axis after the last is that of the places.
  void halve(std::span<std::int32_t> part, std::size_t room, std::size_t equations, std::size_t axes, std::size_t turn);
  void find_bounds();

  std::vector<std::vector<std::int64_t>> keys_;  ///< By axis and entry.
  std::vector<std::int32_t> places_;
  std::vector<std::int64_t> levels_{0};  ///< The first node of each, from the leaves up, and then the number of nodes.
  std::vector<std::int64_t> bounds_;     ///< For each node, the least and the greatest on each axis and of the places.
  bool range_moves_;
};

/// Sorts keys stably, with their places.
void sort_places(std::vector<std::int64_t>& keys, std::vector<std::int32_t>& places);

}  // namespace calc
