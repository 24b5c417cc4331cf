// Results beside LibreOffice's.

#include <set>

#include "calc/functions.hpp"
#include "calc/sheets.hpp"
#include "files/input.hpp"

namespace yoke::testing {
namespace {

using nlohmann::json;

const std::filesystem::path fixtures = FIXTURES;
const std::filesystem::path formula_data = REFERENCE_DATA;

/// What ask_libreoffice.py has made, one file for each family of formulas.
std::set<std::filesystem::path> stored_answers() {
  std::set<std::filesystem::path> found;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(fixtures / "answers")) {
    if (file.extension() == ".json") found.insert(file);
  }
  return found;
}

/// Each case is a formula and its column's results.
void expect_answers(const std::string& table, const json& cases) {
  std::vector<std::string> formulas;
  for (const json& each : cases) formulas.push_back(each.at(0));
  const calc::book book = computed(table, formulas);
  for (std::size_t k = 0; k < cases.size(); ++k) {
    const std::span<const calc::cell> results = book.cells_of(book.groups[k]);
    ASSERT_EQ(results.size(), cases[k].at(1).size());
    for (std::size_t row = 0; row < results.size(); ++row)
      EXPECT_TRUE(agrees(book, results[row], cases[k][1][row]))
          << formulas[k] << " in row " << row + 1 << " is not " << cases[k][1][row];
  }
}

class answers : public on_every_executor {};
INSTANTIATE_TEST_SUITE_P(on, answers, ::testing::Values("check", "host", "all"),
                         [](const auto& test) { return test.param; });

TEST_P(answers, listed_and_random_formulas_give_those_of_libreoffice) {
  const scoped_variable split("YOKE_SCHEDULE", "even");
  // The interpreter takes all. Compilers take long to build each, a driver's most of all.
  const std::uint64_t stride = GetParam() == "check" ? 1 : effort("YOKE_TEST_STRIDE", GetParam() == "all" ? 47 : 3);
  for (std::filesystem::path file : stored_answers()) {
    SCOPED_TRACE(file.stem());
    json cases = json::array();
    // Later formulas may refer to the first three.
    for (std::size_t k = 0; const json& each : json::parse(files::read(file))) {
      if (k < 3 || k % stride == 0) cases.push_back(each);
      ++k;
    }
    file.replace_extension(".csv");
    expect_answers(files::read(std::filesystem::exists(file) ? file : fixtures / "table.csv"), cases);
  }
}

TEST_P(answers, all_reference_formulas_hold) {
  if (!std::filesystem::exists(formula_data)) GTEST_SKIP() << formula_data << " is not there";
  const scoped_variable split("YOKE_SCHEDULE", "even");
  const json reference = json::parse(files::read(formula_data / "cases.json"));
  json cases = json::array();
  for (const json& each : reference.at("cases")) cases.push_back({each.at("formula"), each.at("expected")});
  ASSERT_EQ(cases.size(), 83);
  expect_answers(files::read(formula_data / "input.csv"), cases);
}

TEST(reference_sheets, steyx_gives_the_answers_of_libreoffices_own_tests) {
  if (!std::filesystem::exists(formula_data)) GTEST_SKIP() << formula_data << " is not there";
  const json reference = json::parse(files::read(formula_data / "steyx_libreoffice.json"));
  for (const json& each : reference.at("cases")) {
    std::string table;
    for (std::size_t row = 0; row < each.at("x").size(); ++row) {
      for (const char* column : {"y", "x"})
        table += (each[column][row].is_null() ? "" : each[column][row].dump()) + ',';
      table += "0\n";
    }
    const calc::book book = computed(table, {"=STEYX(A:A,B:B)"});
    EXPECT_TRUE(agrees(book, book.cells_of(book.groups[0])[0], each.at("expected"))) << each.at("cell");
  }
}

TEST(functions, each_is_among_the_formulas_that_libreoffice_answered_and_in_the_manual) {
  std::string asked;
  for (const std::filesystem::path& file : stored_answers()) asked += files::read(file);
  const std::string manual = files::read(fixtures / "../../docs/calc-functions.md");
  // LibreOffice 7.4 lacks the first four, and the others change.
  const std::set<std::string_view> tested_elsewhere{"XLOOKUP", "XMATCH", "BINOM.DIST.RANGE", "SKEW.P", "NOW",
                                                    "TODAY",   "RAND",   "RANDBETWEEN"};
  for (const std::string_view name : calc::function_names()) {
    EXPECT_TRUE(tested_elsewhere.contains(name) || asked.find(std::string(name) + '(') != std::string::npos) << name;
    EXPECT_NE(manual.find(name), std::string::npos) << name;
  }
}

}  // namespace
}  // namespace yoke::testing
