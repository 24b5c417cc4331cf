#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pugixml.hpp>

#include "apps/idx_files.hpp"
#include "apps/run_yoke.hpp"
#include "files/input.hpp"
#include "knn/brute_force.hpp"

namespace yoke::testing {
namespace {

class knn_command : public ::testing::Test {
 protected:
  knn_command() {
    const tabular::dataset made = made_up_table(120, 5, 200);
    for (std::size_t row = 0; row < 120; ++row) {
      lines.push_back(fmt::format("{};{:.2f};{}\r\n", 100 + row,
                                  fmt::join(std::span(made.values).subspan(5 * row, 5), ";"),
                                  made.columns.label.words[static_cast<std::size_t>(made.labels[row])]));
      std::ranges::replace(lines.back(), '.', ',');
    }
    lines[3] = "103;1;2;?;4;5;a\r\n";
    folder.write("<a&b>.csv", header + fmt::format("{}", fmt::join(lines, "")));
  }

  [[nodiscard]] std::string at(const char* name) const { return quoted(folder.path / name); }

  const scratch_folder folder;
  const std::string header = "no;x;y;u;v;w;kind\r\n";
  std::vector<std::string> lines;
  const std::string data = at("<a&b>.csv") + " --ignore no --missing drop ";
};

TEST_F(knn_command, an_outputs_format_follows_its_name_and_is_read_again) {
  folder.write("in.arff",
               "@relation r\n@attribute x real\n@attribute k {'=a, b', c}\n@data\n1,'=a, b'\n2,'=a, b'\n8,c\n9,c\n");
  const auto write = [&](const char* from, const char* to) {
    return run_yoke("knn features --folds 2 " + at(from) + " -o " + at(to));
  };
  ASSERT_EQ(write("in.arff", "a.xlsx").status, 0);
  EXPECT_THAT(files::read(folder.path / "a.xlsx"), ::testing::StartsWith("PK"));
  ASSERT_EQ(write("a.xlsx", "b.tsv").status, 0);
  EXPECT_EQ(files::read(folder.path / "b.tsv"), "x\tk\n1\t\"'=a, b\"\n2\t\"'=a, b\"\n8\tc\n9\tc\n");
  EXPECT_EQ(json_from("knn evaluate " + at("b.tsv") + " --test " + at("a.xlsx") + " --test-sheet 1").at("correct"), 4);
  for (const char* name : {"c.arff", "c.ods", "c.json"}) {
    EXPECT_THAT(write("b.tsv", name).output, HasSubstr("files cannot be written"));
    EXPECT_FALSE(std::filesystem::exists(folder.path / name));
  }
}

TEST_F(knn_command, it_evaluates_classes_and_quantities) {
  folder.write("train", "0,a\n1,b\n2,b\n10,c\n");
  folder.write("test", "0.5,a\n1.6,b\n7,b\n");
  const std::string files = at("train") + " --test " + at("test");
  EXPECT_THAT(run_yoke("knn evaluate " + files).output, HasSubstr("66.67% (2 of 3 right)"));
  const nlohmann::json left_out = json_from("knn evaluate " + at("train") + " --leave-one-out");
  EXPECT_EQ(left_out.at("rows_used"), 4);
  EXPECT_EQ(left_out.at("accuracy"), 0.25);

  folder.write("train", "0 10\n1 20\n2 40\n3 50\n");
  folder.write("test", "0.4 18\n2.6 41\n");
  const nlohmann::json quantity = json_from("knn evaluate " + files + " --regression -k 2");
  EXPECT_NEAR(quantity.at("rmse"), std::sqrt(12.5), 1e-5);
  EXPECT_NEAR(quantity.at("accuracy"), 1 / (1 + std::sqrt(12.5 / 250)), 1e-6);

  folder.write("images", idx_file({4, 1, 2}, "aabbyyzz"));
  folder.write("labels", idx_file({4}, "\1\1\2\2"));
  EXPECT_EQ(json_from("knn evaluate " + at("images") + " --labels " + at("labels") + " --folds 2").at("correct"), 4);
  EXPECT_THAT(run_yoke("knn evaluate " + at("images")).output, HasSubstr("--labels"));
}

TEST_F(knn_command, it_writes_the_kept_rows_as_they_were_typed) {
  for (const char* way : {"", "--method drop3", "--method drop3+ga", "--label x --regression --method drop3+ga"}) {
    const nlohmann::json found =
        json_from("knn instances " + data + way + " --folds 3 --generations 60 -o " + at("out"));
    std::string expected = header;
    for (const std::size_t row : found.at("kept_rows")) expected += lines[row - 1];
    EXPECT_EQ(files::read(folder.path / "out"), expected);
    EXPECT_EQ(found.at("rows_used"), 119);
    EXPECT_EQ(found.at("kept_fraction"), static_cast<double>(found.at("kept_rows").size()) / 119);
    EXPECT_LT(found.at("kept_fraction"), 0.6) << way;
    EXPECT_GT(found.at("accuracy"), found.at("baseline_accuracy").get<double>() - 0.15) << way;
  }
}

TEST_F(knn_command, it_finds_the_columns_that_matter_and_draws_the_search) {
  const nlohmann::json found =
      json_from("knn features " + data + "-k 3 --holdout 0.4 -o " + at("out.gz") + " --plot " + at("plot.svg"));
  EXPECT_EQ(found.at("kept_columns"), nlohmann::json({2, 3}));
  EXPECT_EQ(found.at("rows_tested"), 48);
  EXPECT_THAT(files::read(folder.path / "out.gz"), ::testing::StartsWith("x;y;kind\r\n"));
  EXPECT_EQ(json_from("knn evaluate " + at("out.gz") + " --test " + at("<a&b>.csv")).at("rows_tested"), 120);
  pugi::xml_document plot;
  ASSERT_TRUE(plot.load_file((folder.path / "plot.svg").c_str()));
  EXPECT_STREQ(plot.child("svg").child_value("text"), "<a&b>.csv");
  EXPECT_EQ(plot.select_nodes("//polyline").size(), 2);
}

TEST_F(knn_command, the_classic_preset_has_its_settings_and_flags_win) {
  const auto settings_of = [&](const std::string& arguments) {
    const nlohmann::json found = json_from("knn " + arguments + " --preset classic --holdout 0.3 -o " + at("out"));
    const nlohmann::json& search = found.at("search");
    return nlohmann::json{search.at("population"), found.at("k"),           found.value("count_to_pass", 0),
                          search.at("alpha"),      search.at("crossover"),  search.at("mutation"),
                          search.at("elitism"),    search.at("generations")}
        .dump();
  };
  EXPECT_EQ(settings_of("instances " + data), "[100,5,3,0.7,0.9,0.001,0.001,30]");
  EXPECT_EQ(settings_of("features " + data), "[20,3,2,1.0,0.5,0.02,0.2,200]");
  EXPECT_EQ(settings_of("instances --regression --label x " + data), "[100,3,0,0.7,0.9,0.05,0.1,10]");
  EXPECT_EQ(
      settings_of("instances -k 1 --population 9 --alpha 0.5 --crossover 0 --mutation 1 --elitism 1 --generations 0 " +
                  data),
      "[9,1,1,0.5,0.0,1.0,1.0,0]");
}

TEST_F(knn_command, it_refuses_bad_requests_before_it_writes) {
  const std::string before = files::read(folder.path / "<a&b>.csv");
  const std::string select = "instances " + data + "-o " + at("out");
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, const char*>>{
           {"instances " + data + "-o " + at("<a&b>.csv"), "would replace"},
           {select + " --plot " + at("out"), "would replace"},
           {select + " --plot " + at("none/plot"), "No such file"},
           {select + " --plot " + at("plot") + " --method drop3", "drop3 has none"},
           {select + " -k 107", "k is 107, which is too large"},
           {select + " -k 0", "must be from 1"},
           {select + " --count-to-pass 2", "more than k"},
           {select + " --folds 120", "from 2 to its 119 rows"},
           {select + " --holdout 1", "between 0 and 1"},
           {select + " --alpha nan", "--alpha is nan"},
           {select + " --population 1", "from 2 to 4096"},
           {"evaluate " + data + "--leave-one-out -k 119", "118 at most"},
           {"evaluate " + data + "--leave-one-out --folds 2", "excludes"},
       }) {
    const command_result result = run_yoke("knn " + arguments);
    EXPECT_NE(result.status, 0) << arguments;
    EXPECT_THAT(result.output, HasSubstr(cause));
  }
  EXPECT_EQ(files::read(folder.path / "<a&b>.csv"), before);
  EXPECT_FALSE(std::filesystem::exists(folder.path / "out"));
}

}  // namespace
}  // namespace yoke::testing
