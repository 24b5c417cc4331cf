#include "knn/ties.hpp"

#include <map>
#include <random>

#include "knn/brute_force.hpp"
#include "knn/study.hpp"

namespace yoke::testing {
namespace {

/// Rows on a small grid, so that most distances tie. With no classes, the label is a quantity.
tabular::dataset crowded_table(std::size_t rows, std::vector<std::string> classes) {
  std::mt19937 random(7);
  const bool has_classes = !classes.empty();
  tabular::dataset data{"t", {{{"x", 0}, {"y", 1}}, {"label", 2, has_classes, 0, std::move(classes)}, 3}};
  for (std::size_t row = 0; row < rows; ++row) {
    data.values.insert(data.values.end(), {static_cast<float>(random() % 9), static_cast<float>(random() % 5)});
    data.labels.push_back(static_cast<float>(random() % 3));
    data.source_rows.push_back(row);
  }
  return data;
}

/// The mean of the row's k nearest labels, or whether its class loses, with the last places shared.
double fair_loss(const tabular::dataset& data, std::size_t row, const knn::rule& how) {
  const auto distance = [&](std::size_t other) { return squared_distance(data, row, other, {0, 1}); };
  const knn::indices others = nearest_to(data, row, knn::all_indices(data.rows()), data.rows());
  const float limit = distance(others[static_cast<std::size_t>(how.k) - 1]);
  const auto nearer = std::ranges::count_if(others, [&](std::size_t other) { return distance(other) < limit; });
  const auto level = std::ranges::count(others, limit, distance);
  std::map<float, std::pair<std::int64_t, float>> standings;
  double mean = 0;
  for (const std::size_t other : others) {
    if (distance(other) > limit) break;
    const std::int64_t parts = distance(other) < limit ? level : how.k - nearer;
    standings.try_emplace(data.labels[other], 0, -distance(other)).first->second.first += parts;
    mean += static_cast<double>(parts) * data.labels[other] / static_cast<double>(level * how.k);
  }
  if (how.is_regression()) return std::pow((mean - data.labels[row]) / how.spread, 2);
  if (how.count_to_pass != 0) return standings[data.labels[row]].first < how.count_to_pass * level ? 1 : 0;
  const auto winner = std::ranges::max_element(standings, {}, [](const auto& entry) { return entry.second; });
  return winner->first == data.labels[row] ? 0 : 1;
}

TEST(knn_ties, the_rows_that_tie_share_the_last_places) {
  for (const knn::rule how : {knn::rule{1}, {4}, {4, 2}, {13}, {4, 0, 0.8F}}) {
    const tabular::dataset data =
        crowded_table(90, how.is_regression() ? std::vector<std::string>() : std::vector<std::string>{"a", "B", "c"});
    const knn::points rows = unscaled(data);
    const std::vector<float> losses =
        knn::fair_vote(how, data.columns.label.words).losses(rows, rows, knn::skip::itself);
    for (std::size_t row = 0; row < data.rows(); ++row)
      EXPECT_NEAR(losses[row], fair_loss(data, row, how), 1e-5) << "k = " << how.k << ", row " << row;
  }
}

TEST(knn_ties, a_selection_keeps_the_same_rows_in_whichever_order_they_come) {
  const auto kept_of = [](const tabular::dataset& data, knn::method by) {
    knn::selection_settings settings = knn::default_settings(knn::target::instances, false);
    settings.by = by;
    settings.study.on.test = &data;
    settings.search.generations = 5;
    const knn::selection found = knn::select(data, settings);
    std::multiset<std::tuple<float, float, std::string>> kept;
    for (const std::size_t row : found.kept)
      kept.emplace(data.values[2 * row], data.values[2 * row + 1],
                   data.columns.label.words[static_cast<std::size_t>(data.labels[row])]);
    return std::tuple(kept, found.reduced.correct, found.baseline.correct);
  };
  const tabular::dataset data = crowded_table(90, {"a", "b", "c"});
  tabular::dataset backwards = crowded_table(90, {"c", "b", "a"});
  for (std::size_t row = 0; row < 90; ++row) {
    std::copy_n(&data.values[2 * row], 2, &backwards.values[2 * (89 - row)]);
    backwards.labels[89 - row] = 2 - data.labels[row];
  }
  for (const knn::method by : {knn::method::ga, knn::method::drop3})
    EXPECT_EQ(kept_of(data, by), kept_of(backwards, by));
}

TEST(knn_gaps, are_filled_from_the_training_rows_alone) {
  tabular::dataset data = crowded_table(5, {"a"});
  data.values = {1, 0, NAN, 0, 2, 0, 7, 0, 100, 0};
  data.columns.features[0].has_gaps = true;
  const knn::indices training{0, 1, 2, 3};
  knn::scaling scale = knn::scaling_of(data, training);
  knn::fill_with_medians(scale, data, training, data.columns);
  EXPECT_NEAR(knn::points(data, training, scale).by_row.to_vector()[2], 2.0 / 6, 1e-6);
}

}  // namespace
}  // namespace yoke::testing
