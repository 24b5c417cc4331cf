// Whole jobs under mpirun.

#include <fmt/format.h>

#include <fstream>

#include "apps/run_yoke.hpp"

namespace yoke::testing {
namespace {

std::string mpirun(int ranks) {
  static const bool is_mpich = run_command(quoted(MPIRUN) + " --version").output.starts_with("HYDRA");
  return fmt::format("timeout 300 {} {} -n {} ", quoted(MPIRUN),
                     is_mpich ? "" : "--allow-run-as-root --oversubscribe --bind-to none", ranks);
}

class every_count : public ::testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(of_ranks, every_count, ::testing::Range(1, 5), ::testing::PrintToStringParamName());

TEST_P(every_count, the_tests_of_ranks_pass) {
  const command_result job = run_command(mpirun(GetParam()) + quoted(RANKS_TESTS) + " --gtest_brief=1");
  EXPECT_EQ(job.status, 0) << job.output;
  EXPECT_THAT(job.output, HasSubstr("PASSED"));
}

TEST(cards_of_ranks, they_are_divided_by_identity_whatever_each_rank_is_shown) {
  struct seat {
    const char* visible;
    int hidden_cards;  ///< As by Slurm's control groups, which also renumber the cards.
    const char* expected;
  };
  for (const auto& [first, second] : {std::pair<seat, seat>{{"0,1,2", 0, "cuda:0cuda:2"}, {"0,1,2", 0, "cuda:1"}},
                                      {{"0", 0, "cuda:0"}, {"0", 1, "cuda:0"}},
                                      {{"0,1", 0, "cuda:0"}, {"1,0", 0, "cuda:0"}},
                                      {{"0,1", 0, "cuda:1"}, {"0", 0, "cuda:0"}},
                                      {{"1", 0, "cuda:0"}, {"0", 1, "host"}}}) {
    const auto rank = [](const seat& own) {
      return fmt::format(
          "env LD_LIBRARY_PATH={} CUDA_VISIBLE_DEVICES={} STAND_IN_CUDA='cards=3 hidden_cards={}' "
          "YOKE_TEST_DEVICE=cuda:0 YOKE_TEST_CARDS={} {} "
          "--gtest_also_run_disabled_tests --gtest_filter='*each_gets_its_cards' --gtest_color=no",
          quoted(STAND_IN_FOLDER), own.visible, own.hidden_cards, own.expected, quoted(RANKS_TESTS));
    };
    const command_result job = run_command(mpirun(1) + rank(first) + " : -n 1 " + rank(second));
    EXPECT_EQ(job.status, 0) << job.output;
    EXPECT_THAT(job.output, HasSubstr("PASSED  ] 1 test"));
  }
}

class jobs : public ::testing::Test {
 protected:
  jobs() {
    std::string table;
    for (int row = 0; row < 400; ++row)
      table += fmt::format("{},{},{},{}\n", row * 37 % 101, row * 11 % 53, row % 7, row * 37 % 101 > 50 ? "a" : "b");
    folder.write("table.csv", table);
  }

  [[nodiscard]] std::string selection(const char* of, const char* output) const {
    return fmt::format("knn {} {} -o {} --json", of, quoted(folder.path / "table.csv"), quoted(folder.path / output));
  }

  const scratch_folder folder;
};

TEST_F(jobs, knn_gives_the_results_of_one_process_and_only_rank_0_writes) {
  for (const char* of : {"instances", "features"}) {
    const std::string arguments = selection(of, "/dev/stdout") + " --generations 10 2>/dev/null | cat";
    const command_result alone = run_yoke(arguments);
    EXPECT_THAT(alone.output, HasSubstr("kept_fraction"));
    EXPECT_EQ(run_yoke(arguments, mpirun(3)).output, alone.output);
  }
  EXPECT_THAT(run_yoke(selection("features", "out") + " --generations 1", "YOKE_EXPLAIN=1 " + mpirun(2)).output,
              HasSubstr("\nrank 1: "));
}

TEST_F(jobs, bench_is_shared_and_other_commands_run_once) {
  const std::filesystem::path figures = folder.path / "figures.json";
  EXPECT_EQ(run_yoke("bench --size 0.001 --rounds 2 --devices host --json " + quoted(figures), mpirun(2)).status, 0);
  EXPECT_EQ(nlohmann::json::parse(std::ifstream(figures)).at("ranks"), 2);
  folder.write("one.csv", "3\n");
  EXPECT_THAT(run_yoke("calc -f =A1*2 " + quoted(folder.path / "one.csv"), mpirun(2)).output,
              ::testing::MatchesRegex("[^3]*3,6\n[^3]*"));
}

TEST_F(jobs, the_error_of_another_rank_is_printed_once) {
  const std::string absent = " : -n 1 " + quoted(YOKE_COMMAND) + " knn evaluate " + quoted(folder.path / "absent");
  const command_result job = run_yoke("knn evaluate " + quoted(folder.path / "table.csv") + absent, mpirun(1));
  EXPECT_THAT(job.output, ::testing::ContainsRegex("yoke: rank 1 failed: [^\n]*absent cannot be opened"));
  EXPECT_EQ(job.output.find("yoke: "), job.output.rfind("yoke: ")) << job.output;
  EXPECT_EQ(job.status, 1);
}

TEST_F(jobs, a_killed_rank_ends_the_job_and_leaves_no_output) {
  const std::string endless =
      quoted(YOKE_COMMAND) + ' ' + selection("instances", "out") + " --generations 1000000 --patience 1000000";
  const command_result job =
      run_command(mpirun(1) + endless + " : -n 1 timeout --foreground --preserve-status --signal=KILL 2 " + endless);
  EXPECT_EQ(job.status, 137) << job.output;
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path), {}), 1);
}

}  // namespace
}  // namespace yoke::testing
