#pragma once

// Exact nearest neighbours. A squared distance is summed in floats with fma, over the numeric columns in order and then
// the nominal ones, so it has the same bits wherever it is computed.

#include <cmath>
#include <functional>

#include "knn/points.hpp"

namespace knn {

/// Is told which part of the work is done, from 0 to 1. It may be empty.
using progress = std::function<void(double)>;

/// The progress of the work from `from` up to `to`.
progress part_of(const progress& whole, double from, double to);

/// The known rows that a query passes over.
enum class skip : std::uint8_t { none, itself, same_label };

/// Choices of columns to measure distances by.
class column_sets {
 public:
  column_sets(const points& of, std::span<const indices> chosen);
  /// One set, with all of them.
  explicit column_sets(const points& of);

  /// Inside a kernel: calls `visit(column, add)` for each column of a set, where `add(sum, a, b)` adds what that column
  /// contributes to a squared distance.
  template <class Visit>
  void for_each(const yoke::i64& set, const Visit& visit) const {
    using yoke::f32;
    const yoke::i64 start = set * (width_ + 2);
    const auto walk = [&](const yoke::i32& first, const yoke::i32& last, const auto& add) {
      // The limits change nothing, but prove the accesses of the searches' innermost loop, where guards cost a fifth.
      const auto width = static_cast<int>(width_);
      yoke::for_(max(first, 0), min(last, width), [&](auto k) {
        visit(yoke::i64(min(yoke::u32(table_[start + 2 + k]), static_cast<unsigned>(width - 1))), add);
      });
    };
    walk(0, table_[start], [](f32& sum, const f32& a, const f32& b) { sum = fma(a - b, a - b, sum); });
    if (has_nominal)
      walk(table_[start], table_[start + 1], [](f32& sum, const f32& a, const f32& b) { sum += a != b; });
  }

  /// Inside a kernel.
  [[nodiscard]] yoke::f32 distance(const points& a, const yoke::i64& row_of_a, const points& b,
                                   const yoke::i64& row_of_b) const;

  std::int64_t count;
  bool has_nominal;

 private:
  std::int64_t width_;
  /// For each set: how many of its columns are numeric, how many it has, and the columns.
  yoke::buffer<int> table_;
};

/// For each set of columns and each query, the nearest known rows from the nearest on. Equal distances go to the
/// earlier row. Where there are too few, the rest are at an infinite distance.
struct neighbour_lists {
  neighbour_lists(const points& queries, std::int64_t list_length, std::int64_t sets = 1);

  /// Where a list starts. Its entries are block_size apart.
  template <class Integer>
  [[nodiscard]] Integer start(const Integer& set, const Integer& block, const Integer& lane) const {
    return (set * blocks + block) * length * block_size + lane;
  }
  template <class Integer>
  [[nodiscard]] Integer start(const Integer& query) const {
    return start<Integer>(0, query / block_size, query % block_size);
  }

  std::int64_t length;
  std::int64_t blocks;
  yoke::buffer<int> rows;
  yoke::buffer<float> distances;  ///< Squared.
};

neighbour_lists nearest(const points& known, const points& queries, std::int64_t length, skip rule,
                        const progress& done = {});

/// By each of the sets, of which `into` has room for all.
void nearest(const points& known, const points& queries, const column_sets& sets, skip rule, neighbour_lists& into,
             const progress& done = {});

}  // namespace knn
