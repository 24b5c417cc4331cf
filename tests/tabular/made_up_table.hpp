#pragma once

#include <random>

#include "tabular/dataset.hpp"

namespace yoke::testing {

/// Whole numbers below `levels`, so that few levels give many ties. The class mostly follows the first two columns.
inline tabular::dataset made_up_table(std::size_t rows, std::size_t columns, unsigned levels, unsigned seed = 1) {
  std::mt19937 random(seed);
  tabular::dataset data{"made up",
                        {std::vector<tabular::column>(columns), {"", columns, true, 0, {"a", "b", "c"}}, columns + 1}};
  for (std::size_t column = 0; column < columns; ++column) data.columns.features[column].position = column;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column)
      data.values.push_back(static_cast<float>(random() % levels));
    const auto is_high = [&](std::size_t column) {
      return 2 * data.values[row * columns + column] >= static_cast<float>(levels);
    };
    data.labels.push_back(static_cast<float>(random() % 12 == 0 ? random() % 3 : 0U + is_high(0) + is_high(1)));
  }
  return data;
}

}  // namespace yoke::testing
