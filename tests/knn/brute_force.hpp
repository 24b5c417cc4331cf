#pragma once

// The plainest k-NN, to compare with.

#include <algorithm>

#include "knn/rule.hpp"
#include "support/support.hpp"
#include "tabular/made_up_table.hpp"

namespace yoke::testing {

inline knn::points unscaled(const tabular::dataset& data) {
  return {data, knn::all_indices(data.rows()), knn::no_scaling(data)};
}

inline float squared_distance(const tabular::dataset& data, std::size_t a, std::size_t b, const knn::indices& columns) {
  const std::size_t width = data.columns.features.size();
  float total = 0;
  for (const std::size_t column : columns) {
    const float gap = data.values[a * width + column] - data.values[b * width + column];
    total = data.columns.features[column].is_nominal ? total + static_cast<float>(gap != 0) : std::fma(gap, gap, total);
  }
  return total;
}

/// The first `count` of the rows `among`, other than the row itself. With no columns given, by all.
inline knn::indices nearest_to(const tabular::dataset& data, std::size_t row, const knn::indices& among,
                               std::size_t count, knn::indices columns = {}) {
  if (columns.empty()) columns = knn::all_indices(data.columns.features.size());
  std::vector<std::pair<float, std::size_t>> found;
  for (const std::size_t other : among) {
    if (other != row) found.emplace_back(squared_distance(data, row, other, columns), other);
  }
  std::ranges::sort(found);
  return tabulate<std::size_t>(static_cast<std::int64_t>(std::min(count, found.size())),
                               [&](auto k) { return found[static_cast<std::size_t>(k)].second; });
}

inline float loss_by(const tabular::dataset& data, std::size_t row, const knn::indices& neighbours,
                     const knn::rule& how) {
  return how.loss(data.labels[row],
                  tabulate<float>(how.k, [&](auto k) { return data.labels[neighbours[static_cast<std::size_t>(k)]]; }));
}

/// Of all rows, each left out in turn.
inline double accuracy_by(const tabular::dataset& data, const knn::rule& how, const knn::indices& kept_rows,
                          const knn::indices& columns = {}) {
  double total = 0;
  for (std::size_t row = 0; row < data.rows(); ++row)
    total += loss_by(data, row, nearest_to(data, row, kept_rows, static_cast<std::size_t>(how.k), columns), how);
  return how.accuracy(total / static_cast<double>(data.rows()));
}

}  // namespace yoke::testing
