#pragma once

#include <span>
#include <vector>
#include <yoke/yoke.hpp>

#include "tabular/dataset.hpp"

namespace knn {

using tabular::all_indices;
using tabular::indices;

/// What is learnt of each feature from the training rows.
struct scaling {
  std::vector<float> factors;  ///< Distances do not depend on where a feature starts.
  std::vector<float> fillers = std::vector<float>(factors.size());  ///< What stands for a missing number.
};

/// Gives the numeric features of those rows a span of 1.
scaling scaling_of(const tabular::dataset& data, std::span<const std::size_t> rows);
scaling no_scaling(const tabular::dataset& data);
/// Has the features that have gaps in `wanted` filled with their medians in those rows.
void fill_with_medians(scaling& scale, const tabular::dataset& data, std::span<const std::size_t> rows,
                       const tabular::schema& wanted);

/// Queries are searched for in blocks of this many.
inline constexpr std::int64_t block_size = 16;

/// Rows that are ready to be compared, and stay on the devices.
struct points {
  points(const tabular::dataset& data, std::span<const std::size_t> rows, const scaling& scale);
  /// Some of `all`, of which there must be one at least.
  points(const points& all, std::span<const std::size_t> rows);

  [[nodiscard]] std::int64_t blocks() const { return (count + block_size - 1) / block_size; }
  /// With the copies of the last row that fill an even number of blocks.
  [[nodiscard]] std::int64_t padded_count() const { return (blocks() + 1) / 2 * 2 * block_size; }

  /// Inside a kernel: a row's number from a list. It is limited, so that its launch needs no guard, and no wait.
  [[nodiscard]] yoke::i32 as_row(const yoke::i32& number) const {
    return clamp(number, 0, static_cast<int>(count) - 1);
  }

  /// Inside a kernel: one value, from where a row's values lie together, or from where a block's rows do.
  [[nodiscard]] yoke::f32 at(const yoke::i64& row, const yoke::i64& column) const {
    return by_row[row * columns + column];
  }
  [[nodiscard]] yoke::f32 at(const yoke::i64& block, const yoke::i64& lane, const yoke::i64& column) const {
    return by_block[(block * columns + column) * block_size + lane];
  }

  std::int64_t count;
  std::int64_t columns;
  /// A nominal column adds 1 to a squared distance where two rows differ.
  std::vector<bool> is_nominal;
  yoke::buffer<float> by_row{};
  yoke::buffer<float> by_block{};
  yoke::buffer<float> labels{};
  yoke::buffer<float> ids{};  ///< The rows' positions in their data set.

 private:
  /// The functions are traced, and take one of `rows`.
  template <class Value, class Label, class Id>
  void fill(std::span<const std::size_t> rows, const Value& value_of, const Label& label_of, const Id& id_of,
            const char* devices);
};

}  // namespace knn
