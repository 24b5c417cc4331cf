#include <fstream>

#include "apps/idx_files.hpp"
#include "apps/run_yoke.hpp"

namespace yoke::testing {
namespace {

TEST(devices_command, the_json_describes_the_platform) {
  const nlohmann::json listed = nlohmann::json::parse(run_yoke("devices --json").output).at("devices");
  const platform machine = discover_platform();
  ASSERT_EQ(listed.size(), 3);
  for (std::size_t k = 0; k < listed.size(); ++k) {
    EXPECT_EQ(listed[k].at("id"), (std::array{"host", "opencl:0", "opencl:1"}[k]));
    EXPECT_EQ(listed[k].at("name"), machine.devices[k].name);
    EXPECT_EQ(listed[k].at("units").size(), machine.devices[k].units.size());
    EXPECT_EQ(listed[k].at("exact"), true);
  }
}

TEST(devices_command, the_tree_marks_what_a_device_lacks) {
  if (!has_rusticl()) GTEST_SKIP() << "Rusticl is not installed";
  const command_result result = run_yoke("devices", "RUSTICL_ENABLE=llvmpipe OCL_ICD_VENDORS=rusticl.icd");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.output,
              AllOf(HasSubstr("├─ host"), HasSubstr("└─ opencl:0"), HasSubstr("double precision      no"),
                    HasSubstr("no, inexact"), HasSubstr("at 300 MHz")));
}

TEST(devices_command, the_self_test_passes_and_names_a_device_that_fails) {
  const nlohmann::json found =
      nlohmann::json::parse(run_yoke("devices --self-test --json 2>/dev/null", "POCL_DEVICES=pthread").output);
  EXPECT_EQ(found.at("results").size(), 26);
  for (const nlohmann::json& each : found.at("results")) EXPECT_EQ(each.at("outcome"), "passed") << each;
  const command_result faulty =
      run_yoke("devices --self-test", "POCL_DEVICES=pthread YOKE_CACHE_MB=0 POCL_EXTRA_BUILD_FLAGS=-no-such-flag");
  EXPECT_THAT(faulty.output, ::testing::ContainsRegex("atomics +FAILED: "));
  EXPECT_EQ(faulty.status, 1);
}

TEST(report_command, it_writes_the_devices_the_self_test_and_the_benchmark) {
  const scratch_folder folder;
  const std::filesystem::path file = folder.path / "report.md";
  const std::string home = "HOME=/home/someone YOKE_ELSEWHERE=/home/someone/x SECRET=1 ";
  EXPECT_EQ(run_yoke("report -o " + quoted(file), home + "OCL_ICD_VENDORS=none.icd").status, 0);
  EXPECT_THAT(run_command("cat " + quoted(file)).output,
              AllOf(HasSubstr("    YOKE_ELSEWHERE=~/x\n"), HasSubstr("compute unit"), HasSubstr("    No check failed."),
                    HasSubstr("    mandelbrot"), Not(HasSubstr("SECRET")), Not(HasSubstr("**"))));
}

TEST(report_command, it_is_written_also_if_a_part_crashes_or_hangs) {
  const scratch_folder folder;
  const std::filesystem::path file = folder.path / "report.md";
  // The parts run under `timeout`, so this one stands in for a driver that crashes or hangs.
  folder.write("timeout", "#!/bin/sh\necho last words\ncase $* in *bench*) exit 124;; *self*) kill -KILL $$;; esac\n");
  permissions(folder.path / "timeout", std::filesystem::perms::owner_all);
  EXPECT_EQ(run_yoke("report --timeout 7 -o " + quoted(file), "PATH=" + quoted(folder.path)).status, 1);
  EXPECT_THAT(run_command("cat " + quoted(file)).output,
              AllOf(HasSubstr("    last words\n\n**It was ended by signal 9"), HasSubstr("stopped after 7 s")));
  EXPECT_THAT(run_yoke("report -o /nowhere/report.md").output, HasSubstr("cannot write /nowhere/report.md"));
}

TEST(cache_command, it_shows_and_clears_the_cache) {
  const scratch_folder cache;
  const std::string place = "YOKE_CACHE_DIR=" + quoted(cache.path);
  const auto holds = [](const char* count) { return ::testing::ContainsRegex(std::string("host-code +") + count); };
  for (const char* clearing : {"cache --clear", "cache clear"}) {
    ASSERT_EQ(run_yoke("bench --kernels saxpy --size 1e-5 --devices host", "OCL_ICD_VENDORS=none.icd " + place).status,
              0);
    EXPECT_THAT(run_yoke("cache", place).output, AllOf(HasSubstr(cache.path), holds("1 ")));
    EXPECT_THAT(run_yoke(clearing, place).output, holds("0 "));
  }
  EXPECT_THAT(run_yoke("cache", "YOKE_CACHE_MB=lots").output, HasSubstr("YOKE_CACHE_MB is \"lots\""));
}

TEST(bench_command, it_runs_every_kernel_in_every_way_with_the_same_bits) {
  const scratch_folder folder;
  const command_result result = run_yoke("bench --size 1e-4 --rounds 1 --devices opencl:0,host --json " +
                                         quoted(folder.path / "b.json") + " --svg " + quoted(folder.path / "b.svg"));
  ASSERT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(result.output, ::testing::ContainsRegex("host +opencl:0 +even +predicted +farm +adaptive +auto\n"));
  const nlohmann::json kernels = nlohmann::json::parse(std::ifstream(folder.path / "b.json")).at("kernels");
  EXPECT_EQ(kernels.size(), 7);
  for (const nlohmann::json& kernel : kernels) {
    const nlohmann::json& runs = kernel.at("runs");
    const auto speed = [&](std::size_t k) { return 1 / runs.at(k).at("seconds").get<double>(); };
    EXPECT_NEAR(runs.at(5).at("efficiency"), speed(5) / (speed(0) + speed(1)), 1e-9);
    EXPECT_EQ(runs.at(5).at("items").size(), 2);
    for (const nlohmann::json& run : runs) EXPECT_EQ(run.at("same_bits"), true);
  }
  EXPECT_GT(file_size(folder.path / "b.svg"), 5000);
}

TEST(bench_command, bad_arguments_are_refused_before_anything_runs) {
  for (const auto& [arguments, cause] : {std::pair("--devices gpu", "This machine has host, opencl:0"),
                                         {"--kernels fft", "mandelbrot"},
                                         {"--size 0", "--size"},
                                         {"--size nan", "not a number"},
                                         {"--json /nowhere/b.json", "cannot write /nowhere/b.json"}}) {
    const command_result result = run_yoke(std::string("bench ") + arguments);
    EXPECT_NE(result.status, 0);
    EXPECT_THAT(result.output, HasSubstr(cause));
  }
}

TEST(every_command, its_help_has_an_example) {
  EXPECT_THAT(run_yoke("--version").output, ::testing::MatchesRegex("yoke [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  int seen = 0;
  const std::function<void(const std::string&)> visit = [&](const std::string& name) {
    const std::string help = run_yoke(name + " --help").output;
    EXPECT_THAT(help, HasSubstr("Example: yoke" + (name == " cache clear" ? " cache" : name)));
    ++seen;
    std::istringstream lines(
        help.substr(std::min({help.find("Subcommands:"), help.find("SUBCOMMANDS:"), help.size()})));
    for (std::string line; std::getline(lines, line) && !line.empty();) {
      if (line.starts_with("  ") && line[2] != ' ') visit(name + line.substr(1, line.find(' ', 2) - 1));
    }
  };
  visit("");
  EXPECT_GE(seen, 19);
}

TEST(every_command, it_can_be_profiled) {
  for (const std::string name : {"devices", "cache"})
    EXPECT_THAT(run_yoke(name + " --profile").output, ::testing::ContainsRegex("total ms.*yoke " + name));
  EXPECT_THAT(run_yoke("bench --profile --kernels nbody --size 1e-4 --devices host").output, HasSubstr("kernel nbody"));
}

using fashion_mnist = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(demo, fashion_mnist,
                         ::testing::Values("YOKE_DEVICES=auto", "YOKE_DEVICES=all YOKE_SCHEDULE=even",
                                           "YOKE_DEVICES=opencl YOKE_SCHEDULE=predicted"));

TEST_P(fashion_mnist, finds_the_known_neighbours) {
  if (!std::filesystem::exists("/usr/share/datasets/fashion-mnist")) GTEST_SKIP() << "needs dataset-fashion-mnist";
  const command_result result = run_yoke("demo", GetParam());
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.output, HasSubstr("Yoke          844 of 1000 right (84.4%), index sum 30442670,"));
}

class small_demo : public ::testing::Test {
 protected:
  small_demo() {
    folder.write("train-images-idx3-ubyte", idx_file({3, 1, 2}, "aammzz"));
    folder.write("train-labels-idx1-ubyte", idx_file({3}, "012"));
    folder.write("t10k-images-idx3-ubyte", idx_file({4, 1, 2}, "yylnbcxz"));
    folder.write("t10k-labels-idx1-ubyte", idx_file({4}, "2100"));
  }

  const scratch_folder folder;
  const std::string demo = "demo --data " + quoted(folder.path);
};

TEST_F(small_demo, it_reads_another_folder) {
  EXPECT_THAT(run_yoke(demo).output,
              AllOf(HasSubstr("3 of 4 right (75.0%), index sum 5"), HasSubstr("host        100.0%")));
  EXPECT_THAT(run_yoke(demo + " --queries 2", "YOKE_DEVICES=all").output,
              AllOf(HasSubstr("2 of 2 right"), HasSubstr("opencl:1    left out")));
}

TEST_F(small_demo, bad_input_gets_a_message_and_a_failing_status) {
  const auto expect_refusal = [](const command_result& result, const char* cause) {
    EXPECT_THAT(result.status, AllOf(::testing::Gt(0), ::testing::Lt(128)));
    EXPECT_THAT(result.output, HasSubstr(cause));
  };
  expect_refusal(run_yoke(demo, "YOKE_DEVICES=opnecl"), "this machine has: host, opencl:0");
  expect_refusal(run_yoke(demo + " --queries 0"), "--queries");
  expect_refusal(run_yoke("dmeo"), "dmeo");
  expect_refusal(run_yoke(demo + "/nowhere"), "has no train-images-idx3-ubyte");
  folder.write("t10k-labels-idx1-ubyte", idx_file({3}, "210"));
  expect_refusal(run_yoke(demo), "has 4 images, but");
}

}  // namespace
}  // namespace yoke::testing
