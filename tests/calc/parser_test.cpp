#include "calc/parser.hpp"

#include <random>

#include "calc/functions.hpp"
#include "calc/sheets.hpp"

namespace yoke::testing {
namespace {

std::string refusal(const std::string& formula) {
  return message_of<std::runtime_error>([&] { computed("1,2\n", {formula}); });
}

std::string repeated(const std::string& part, int times) {
  std::string text;
  for (int k = 0; k < times; ++k) text += part;
  return text;
}

TEST(formulas, case_spaces_and_separators_are_free) {
  EXPECT_EQ(as_csv(computed("3,4\n", {"= sum( a1 ;\n$b$1, 1e1 )", "n==_xlfn.Stdev.P(a1:B1)", "--+a1%%", "=\"a\"\"b\"",
                                      "=ISNA(#n/a)", "=B1:B1"})),
            "3,4,17,0.5,0.0003,\"a\"\"b\",1,4\n");
}

TEST(formulas, references_may_repeat_their_sheet_or_have_lost_it) {
  EXPECT_EQ(as_csv(computed("3,4\n", {"=SUM(Sheet1!A1:'Sheet1'!B1)", "=#REF!A1:B2+1", "=SUMIF(#REF!,1,A1)"})),
            "3,4,7,#REF!,#REF!\n");
}

TEST(formulas, a_fault_is_named_with_its_cell_and_a_caret) {
  EXPECT_EQ(refusal("=\"é\"+*2"), "cell C1: a value is missing here.\n  =\"é\"+*2\n       ^");
  EXPECT_EQ(refusal("=1+unknown(A1)"),
            "cell C1: the function \"unknown\" is unknown, or not supported.\n  =1+unknown(A1)\n     ^");
  for (const auto& [formula, cause] :
       std::map<std::string, std::string>{{"=", "a value is missing"},
                                          {"=(1", "closing bracket"},
                                          {"=1)", "never opened"},
                                          {"=1 2", "an operator is missing"},
                                          {"=\"a", "never closed"},
                                          {"=A1:", "other end"},
                                          {"=A0", "neither a cell"},
                                          {"=XFE1", "neither a cell"},
                                          {"=FISHER(1,2)", "takes 1 argument, not 2"},
                                          {"=1e999", "out of range"},
                                          {"=Other!A1", "no sheet"},
                                          {"=MAX(A1*1,19;2)", "decimal comma"},
                                          {"=Sheet1!A1:Other!A2", "across sheets"},
                                          {"=A1&B1", "joining texts"},
                                          {R"(=MATCH("a"&A1,B1:B2))", "an exact lookup"},
                                          {"=\">\"&B1", "joining texts"},
                                          {"={1,2}", "an array stands where"},
                                          {"=SUM({1,2;3})", "differ in length"},
                                          {"=SUM({A1})", "only constants"},
                                          {"=SUM(A1:ABS(1))", "end in a reference"},
                                          {"=SUMIFS(A1,B1,1,A1)", "needs a criterion"},
                                          {"=INDEX(A1:B2,1)", "several columns"},
                                          {"=SUM(1:B)", "other end"},
                                          {"=A1:B1+1", "several columns"},
                                          {"=SUM(IF(B1:B2,A1:A2,0))", "choosing between ranges"},
                                          {"=COUNTIF(1,1)", "needs ranges"}})
    EXPECT_THAT(refusal(formula), HasSubstr(cause)) << formula;
}

TEST(formulas, limits_are_reached_and_not_passed) {
  const auto nested = [](int depth) { return repeated("ABS(", depth) + "A1" + repeated(")", depth); };
  EXPECT_EQ(as_csv(computed("1,2\n", {nested(calc::deepest_nesting), "A1" + repeated("+A1", calc::longest_chain)})),
            "1,2,1,1025\n");
  EXPECT_THAT(refusal(nested(calc::deepest_nesting + 1)), HasSubstr("nest over 256"));
  EXPECT_THAT(refusal(repeated("-", 5000) + "1"), HasSubstr("over 1024 operations"));
  EXPECT_THAT(refusal("SUM(" + repeated("1" + repeated("+1", 20) + ',', 200) + "1)"), HasSubstr("over 4096 terms"));
  EXPECT_THAT(refusal(repeated("(", 100'000)), HasSubstr("over 65536 characters"));
}

TEST(formulas, a_copy_moves_only_what_is_relative) {
  EXPECT_EQ(calc::copied("LOG10(a1)+$A1+A$1+'A1'!Z9+Q1!B:$C+\"A1\"+1E5+TAX", 1, 1),
            "LOG10(B2)+$A2+B$1+'A1'!AA10+Q1!C:$C+\"A1\"+1E5+TAX");
  EXPECT_EQ(calc::copied("SUM(2:$3,A1:INDEX(B:B,4))", 1, 1), "SUM(3:$3,B2:INDEX(C:C,4))");
  EXPECT_EQ(calc::copied("A1", -1), "#REF!");
}

// Checked mode throws at any access out of bounds, and none of Yoke's errors is a refusal.
TEST(formulas, any_jumble_is_computed_or_refused) {
  const scoped_variable check("YOKE_CHECK", "1");
  const std::vector<std::string_view> names = calc::function_names();
  const std::vector<std::string> values{"A1",    "$B$2", "B3", "A1:A3", "B$1:B1", "A2:B$2", "A1:A90", "C2",
                                        "A1:B9", "1",    "0",  "1e308", "\"x\"",  "\"<>\"", "\"*b\"", "#N/A"};
  const std::string marks = "(),;:!$\"'%&^*/+-<>=#[{.e \xff";
  std::mt19937 random(effort("YOKE_TEST_FIRST_SEED", 1));
  const std::function<std::string(int)> make = [&](int depth) {
    if (depth == 0 || random() % 4 == 0) return values[random() % values.size()];
    const std::string_view name = names[random() % names.size()];
    const calc::function& callee = *calc::function_named(name);
    std::string text = std::string(name) + '(';
    for (std::size_t k = std::min(callee.least + random() % 2, callee.most); k > 0; --k)
      text += make(depth - 1) + (k > 1 ? "," : "");
    return text + ')' + (random() % 4 == 0 ? marks[10 + random() % 9] + make(depth - 1) : "");
  };
  std::array<int, 2> outcomes{};
  for (std::uint64_t round = effort("YOKE_TEST_SEEDS", 300) * 10; round > 0; --round) {
    std::string formula = '=' + make(3);
    if (round % 3 == 0)
      formula.replace(random() % formula.size(), random() % 3, random() % 3, marks[random() % marks.size()]);
    try {
      const calc::book book = computed("1,ab\n,-2\nx,3\n", {formula});
      for (const calc::cell result : book.cells_of(book.groups[0]))
        ASSERT_TRUE(result >= calc::first_text ? result <= calc::error::parameter_list
                                               : std::isfinite(calc::number_in(result)))
            << formula;
      ++outcomes[0];
    } catch (const std::runtime_error& refused) {
      ASSERT_TRUE(std::string_view(refused.what()).starts_with("cell C")) << formula << ": " << refused.what();
      ++outcomes[1];
    }
  }
  EXPECT_GT(std::min(outcomes[0], outcomes[1]), (outcomes[0] + outcomes[1]) / 5);
}

TEST(grids, any_jumble_is_read_with_every_row_or_refused) {
  std::mt19937 random(1);
  const std::array<std::string_view, 14> parts{"1",  "2.5", "3,5", "a",  ",",    ",",  ";",
                                               "\t", " ",   "\n",  "\n", "\r\n", "\"", "=1"};
  for (std::uint64_t round = effort("YOKE_TEST_SEEDS", 300) * 10; round > 0; --round) {
    std::string text;
    for (std::size_t k = random() % 40; k > 0; --k) text += parts[random() % parts.size()];
    try {
      const tabular::grid table = tabular::parse_grid("file", text, {}, 100, 100);
      const calc::book book = calc::read_table(table, std::vector{calc::new_column("=1")});
      std::string written;
      calc::write_csv(book, 0, [&](std::string_view part) { written += part; }, &table);
      const tabular::hints alike{
          .separator = table.form.separator == ' ' ? '\t' : table.form.separator, .decimal = '.', .has_header = false};
      const tabular::grid again = tabular::parse_grid("output", written, alike, 100, 100);
      ASSERT_EQ(std::pair(again.rows, again.width), std::pair(table.rows, table.width + 1)) << text;
    } catch (const std::runtime_error& refused) {
      ASSERT_TRUE(std::string_view(refused.what()).starts_with("file")) << text << ": " << refused.what();
    }
  }
}

}  // namespace
}  // namespace yoke::testing
