// The UCI data sets, which are not a part of the project.

#include <fstream>

#include "apps/run_yoke.hpp"

namespace yoke::testing {
namespace {

class uci_sets : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(folder / "reference.json")) GTEST_SKIP() << folder << " is not there";
    sets = nlohmann::json::parse(std::ifstream(folder / "reference.json")).at("baseline").at("sets");
    ASSERT_FALSE(sets.empty());
  }

  [[nodiscard]] std::string arguments_for(const nlohmann::json& set) const {
    std::string arguments = ' ' + quoted(folder / set.at("file").get<std::string>());
    for (const int column : set.at("ignore_columns")) arguments += " --ignore " + std::to_string(column + 1);
    return arguments;
  }

  /// The means over the sets of the part kept and of the accuracy lost.
  [[nodiscard]] std::pair<double, double> selected(const std::string& command) const {
    const scratch_folder scratch;
    std::pair<double, double> means;
    for (const nlohmann::json& set : sets) {
      const nlohmann::json found =
          json_from("knn " + command + arguments_for(set) + " --folds 10 -o " + quoted(scratch.path / "out"));
      const auto count = static_cast<double>(sets.size());
      means.first += found.at("validated_kept_fraction").get<double>() / count;
      means.second += (found.at("baseline_accuracy").get<double>() - found.at("accuracy").get<double>()) / count;
    }
    return means;
  }

  const std::filesystem::path folder = REFERENCE_DATA;
  nlohmann::json sets;
};

using ::testing::Le;
using ::testing::Pair;

TEST_F(uci_sets, leaving_one_out_gives_the_reference_counts) {
  for (const nlohmann::json& set : sets) {
    for (const std::string k : {"1", "3"}) {
      const nlohmann::json found = json_from("knn evaluate --leave-one-out -k " + k + arguments_for(set));
      for (const char* count : {"rows_used", "features", "classes"}) EXPECT_EQ(found.at(count), set.at(count)) << set;
      // Iris has equal distances, which the reference's doubles and these floats round apart differently.
      EXPECT_NEAR(found.at("correct"), set.at("loo_" + k + "nn_correct"), set.at("file") == "iris.data" ? 1 : 0) << set;
    }
  }
}

TEST_F(uci_sets, both_files_of_cars_are_read) {
  EXPECT_EQ(
      json_from("knn evaluate --regression --label 1 --ignore 9 " + quoted(folder / "auto-mpg.data")).at("features"),
      7);
  EXPECT_EQ(json_from("knn evaluate --regression " + quoted(folder / "autompg.arff")).at("rows_used"), 398);
  EXPECT_LT(json_from("knn evaluate --regression " + quoted(folder / "autompg.arff")).at("rmse"), 3.5);
}

TEST_F(uci_sets, a_tenth_of_the_rows_is_within_two_points) {
  EXPECT_THAT(selected("instances"), Pair(Le(0.1), Le(0.02)));
}

TEST_F(uci_sets, drop3_keeps_about_what_was_published) {
  EXPECT_THAT(selected("instances --method drop3"), Pair(::testing::DoubleNear(0.14, 0.02), Le(0.02)));
}

TEST_F(uci_sets, three_fifths_of_the_columns_are_within_one_point) {
  EXPECT_THAT(selected("features"), Pair(Le(0.6), Le(0.01)));
}

}  // namespace
}  // namespace yoke::testing
