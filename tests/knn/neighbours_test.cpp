#include "knn/brute_force.hpp"
#include "knn/by_products.hpp"
#include "knn/study.hpp"
#include "tabular/splits.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(neighbours);

void expect_exact(const tabular::dataset& data, const knn::neighbour_lists& lists) {
  const std::vector<int> rows = lists.rows.to_vector();
  const std::vector<float> distances = lists.distances.to_vector();
  for (std::size_t row = 0; row < data.rows(); ++row) {
    knn::indices found;
    for (std::int64_t place = 0; place < lists.length; ++place) {
      const auto at = static_cast<std::size_t>(lists.start(static_cast<std::int64_t>(row)) + place * knn::block_size);
      if (distances[at] < HUGE_VALF) found.push_back(static_cast<std::size_t>(rows[at]));
    }
    ASSERT_EQ(found, nearest_to(data, row, knn::all_indices(data.rows()), static_cast<std::size_t>(lists.length)))
        << row;
  }
}

TEST_P(neighbours, are_those_of_brute_force_with_ties_to_the_earlier_row) {
  tabular::dataset data = made_up_table(75, 4, 3);
  data.columns.features[1].is_nominal = true;
  const knn::points all = unscaled(data);
  for (const int length : {3, 13, 90}) expect_exact(data, knn::nearest(all, all, length, knn::skip::itself));
}

TEST_P(neighbours, are_the_same_by_products_also_where_those_round_badly) {
  tabular::dataset data = made_up_table(70, 6, 50);
  // Half of the rows are far from the origin and near each other.
  for (std::size_t k = 0; k < data.values.size() / 2; ++k) data.values[k] = 30'000 + std::fmod(data.values[k], 3.0F);
  const knn::points all = unscaled(data);
  knn::neighbour_lists lists(all, 2);
  knn::nearest_by_products(all, all, knn::skip::itself, lists, {});
  expect_exact(data, lists);
}

TEST(neighbour_search, wide_tables_are_searched_in_intervals) {
  const tabular::dataset data = made_up_table(150, 2100, 256);
  const knn::points all = unscaled(data);
  std::vector<double> told;
  expect_exact(data, knn::nearest(all, all, 2, knn::skip::itself, [&](double done) { told.push_back(done); }));
  EXPECT_THAT(told, ElementsAre(64 / 150.0, 128 / 150.0, 1));
  knn::neighbour_lists lists(all, 2);
  knn::nearest_by_products(all, all, knn::skip::itself, lists, {});
  expect_exact(data, lists);
}

TEST(votes, a_tie_goes_to_the_nearest_and_a_count_to_pass_overrides) {
  const std::vector<float> near{7, 5, 5, 7, 9};
  EXPECT_EQ((knn::rule{5}.loss(7, near)), 0);
  EXPECT_EQ((knn::rule{5}.loss(5, near)), 1);
  EXPECT_EQ((knn::rule{5, 2}.loss(5, near)), 0);
  EXPECT_EQ((knn::rule{5, 3}.loss(7, near)), 1);
  EXPECT_FLOAT_EQ((knn::rule{5, 0, 2}.loss(3.6F, near)), 2.25);
  EXPECT_EQ((knn::rule{5, 0, 2}.accuracy(2.25)), 0.4);
}

TEST(votes, kernels_agree_with_plain_cpp) {
  const tabular::dataset data = made_up_table(90, 3, 5);
  const knn::points all = unscaled(data);
  for (const knn::rule& how : {knn::rule{1}, knn::rule{4}, knn::rule{14}, knn::rule{5, 4}, knn::rule{3, 0, 0.7F}}) {
    const auto expected = [&](std::int64_t row) {
      return loss_by(data, static_cast<std::size_t>(row),
                     nearest_to(data, static_cast<std::size_t>(row), knn::all_indices(90), 14), how);
    };
    EXPECT_EQ(knn::losses_of(all, all, how, knn::skip::itself), tabulate<float>(90, expected)) << how.k;
  }
}

TEST(scaled_points, come_from_the_training_rows_and_keep_equal_steps_equal) {
  tabular::dataset data = made_up_table(40, 2, 1);
  for (std::size_t row = 0; row < 40; ++row) data.values[2 * row] = static_cast<float>(row);
  const knn::indices training = knn::all_indices(32);
  const std::vector<float> scaled =
      knn::points(data, knn::all_indices(40), knn::scaling_of(data, training)).by_row.to_vector();
  EXPECT_NEAR(scaled[62], 1, 1e-5);
  EXPECT_NEAR(scaled[78], 39.0 / 31, 1e-5);
  for (std::size_t row = 1; row < 32; ++row) EXPECT_EQ(scaled[2 * row] - scaled[2 * row - 2], scaled[2]) << row;
  EXPECT_EQ(scaled[1], 0);
}

TEST(folds, hold_each_row_once_and_each_class_evenly) {
  const tabular::dataset data = made_up_table(103, 2, 10);
  knn::indices all;
  for (const knn::indices& fold : tabular::stratified_folds(data, 5, 1)) {
    all.insert(all.end(), fold.begin(), fold.end());
    for (const float label : {0.0F, 1.0F, 2.0F}) {
      const auto members = std::ranges::count(fold, label, [&](std::size_t row) { return data.labels[row]; });
      EXPECT_LT(std::abs(5 * members - std::ranges::count(data.labels, label)), 5);
    }
  }
  std::ranges::sort(all);
  EXPECT_EQ(all, knn::all_indices(103));
  EXPECT_NE(tabular::stratified_folds(data, 5, 1), tabular::stratified_folds(data, 5, 2));
  EXPECT_EQ(knn::evaluate(data, {.k = 3, .scale = false, .on = {.folds = 103}}).result.correct,
            knn::evaluate(data, {.k = 3, .scale = false, .on = {.leave_one_out = true}}).result.correct);
}

}  // namespace
}  // namespace yoke::testing
