// The k-NN library behind C functions, for versus_knn_peers.py.

#include <chrono>

#include "knn/feature_scorer.hpp"
#include "knn/instance_scorer.hpp"
#include "knn/study.hpp"

namespace {

using clock_type = std::chrono::steady_clock;

double seconds_since(clock_type::time_point start) {
  return std::chrono::duration<double>(clock_type::now() - start).count();
}

tabular::dataset dataset_of(const float* values, const float* labels, std::size_t rows, std::size_t columns) {
  return {"",
          {std::vector<tabular::column>(columns), {}, columns + 1},
          {values, values + rows * columns},
          {labels, labels + rows}};
}

}  // namespace

/// Finds each row's k nearest, itself included, and returns the seconds from the table to the lists.
extern "C" double all_pairs(const float* values, std::size_t rows, std::size_t columns, std::int64_t k,
                            std::int64_t* found) {
  const tabular::dataset data = dataset_of(values, values, rows, columns);
  const auto start = clock_type::now();
  const knn::points all(data, knn::all_indices(rows), knn::no_scaling(data));
  const knn::neighbour_lists lists = knn::nearest(all, all, k, knn::skip::none);
  const auto nearest = lists.rows.read_span();
  for (std::int64_t row = 0; row < all.count; ++row) {
    for (std::int64_t place = 0; place < k; ++place)
      *found++ = nearest[static_cast<std::size_t>(lists.start(row) + place * knn::block_size)];
  }
  return seconds_since(start);
}

/// Gives a mask's accuracy.
using peer_scorer = float(const std::size_t* genes, std::size_t count);

/// Runs the default search, scored by `peer` or else by Yoke, and returns the seconds of the scoring. Yoke's include
/// sorting the neighbours. Both sides cache masks of features.
extern "C" double search(const float* values, const float* labels, std::size_t rows, std::size_t columns, bool of_rows,
                         int k, int generations, peer_scorer* peer, float* best_accuracy) {
  const tabular::dataset data = dataset_of(values, labels, rows, columns);
  const knn::points all(data, knn::all_indices(rows), knn::no_scaling(data));
  knn::selection_settings settings =
      knn::default_settings(of_rows ? knn::target::instances : knn::target::features, false);
  settings.search.generations = generations;
  settings.search.patience = 0;
  const knn::rule how{k};

  std::map<knn::indices, float> cache;
  std::function<void(knn::population&, std::int64_t)> score = [&](knn::population& masks, std::int64_t first) {
    for (const knn::indices& mask : masks.masks(first, masks.count)) {
      if (of_rows || !cache.contains(mask)) cache[mask] = peer(mask.data(), mask.size());
      masks.accuracies.write(static_cast<std::size_t>(first++), {&cache[mask], 1});
    }
  };
  std::optional<knn::instance_scorer> by_rows;
  std::optional<knn::feature_scorer> by_columns;
  const auto start = clock_type::now();
  if (peer == nullptr && of_rows) score = std::ref(by_rows.emplace(all, how));
  if (peer == nullptr && !of_rows) score = std::ref(by_columns.emplace(all, how));
  double seconds = seconds_since(start);
  const auto timed = [&](knn::population& masks, std::int64_t first) {
    const auto began = clock_type::now();
    score(masks, first);
    seconds += seconds_since(began);
  };
  const knn::problem task{of_rows ? all.count : all.columns, of_rows ? how.k + 1 : 1, timed};
  *best_accuracy = knn::evolve(task, settings.search, 1).history.back().accuracy;
  return seconds;
}
