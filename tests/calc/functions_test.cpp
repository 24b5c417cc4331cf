// What the functions do where LibreOffice's answers are no guide.

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "calc/functions.hpp"
#include "calc/sheets.hpp"

namespace yoke::testing {
namespace {

using nlohmann::json;
using expectations = std::vector<std::pair<std::string, json>>;

enum class dialect : std::uint8_t { calc, opendocument, excel, calc_1904, excel_1904 };

json failure(std::string_view name) { return {{"error", name}}; }

/// Of each formula's first row. Errors are as the dialect shows them, and numbers must have 11 digits right.
void expect_results(dialect meaning, const expectations& cases, std::string_view table = "1\n") {
  std::vector<std::string> formulas;
  for (const auto& [formula, expected] : cases) formulas.push_back('=' + formula);
  calc::book book = table_with(table, formulas);
  book.is_opendocument = meaning == dialect::opendocument;
  book.follows_excel = meaning == dialect::excel || meaning == dialect::excel_1904;
  book.day_zero = meaning == dialect::calc_1904 || meaning == dialect::excel_1904 ? calc::day_zero_of_1904 : 0;
  calc::evaluate(book);
  for (std::size_t k = 0; const auto& [formula, expected] : cases) {
    const calc::cell got = book.cells_of(book.groups[k++])[0];
    if (expected.is_object()) {
      EXPECT_EQ(calc::is_error(got) ? book.error_name(got) : "no error", expected.at("error").get<std::string>())
          << formula;
    } else {
      EXPECT_NEAR(calc::number_in(got), expected.get<double>(), 1e-11 * std::abs(expected.get<double>())) << formula;
    }
  }
}

TEST(functions, excels_calendar_has_a_29_february_1900_and_ends_with_9999) {
  expect_results(dialect::excel, {{"DATE(1900,1,1)", 1},
                                  {"DATE(1900,2,29)", 60},
                                  {"DATE(1900,3,1)", 61},
                                  {"DATE(1900,3,0)", 60},
                                  {"YEAR(0)", 1900},
                                  {"DAY(0)", 0},
                                  {"MONTH(31)", 1},
                                  {"DAY(32)", 1},
                                  {"DAY(60)", 29},
                                  {"DAY(61)", 1},
                                  {"WEEKDAY(1)", 1},
                                  {"EOMONTH(1,0)", 31},
                                  {R"(DATEVALUE("1900-01-31"))", 31},
                                  {R"("1900-03-01"+0)", 61},
                                  {"DATE(24,1,1)", 8767},
                                  {"DATE(108,1,2)", 39449},
                                  {"DATE(9999,12,31)", 2958465},
                                  {"DATE(9999,12,32)", failure("#NUM!")},
                                  {"YEAR(-1)", failure("#NUM!")}});
}

TEST(functions, dates_count_from_1904_where_the_workbook_does) {
  for (const dialect meaning : {dialect::calc_1904, dialect::excel_1904}) {
    expect_results(meaning, {{"DATE(1904,1,2)", 1},
                             {"DATE(2024,1,31)", 43860},
                             {"YEAR(0)", 1904},
                             {"DAY(59)", 29},
                             {"WEEKDAY(0)", 6},
                             {"EDATE(30,1)", 59},
                             {"WORKDAY(0,1)", 3},
                             {"NETWORKDAYS(1,3)", 1},
                             {"COUPNCD(1,366,2)", 182},
                             {R"(DATEVALUE("2024-01-31"))", 43860},
                             {R"(VALUE("1904-01-02 12:00"))", 1.5},
                             {R"(TIMEVALUE("6:00"))", 0.25}});
  }
}

TEST(functions, times_weeks_and_rounding_have_excels_meaning_in_its_workbooks) {
  expect_results(dialect::excel, {{"WEEKNUM(DATE(2024,12,31))", 53},
                                  {"MINUTE(59.7/86400)", 1},
                                  {"DAY(45322.999999)", 1},
                                  {"DAYS(10.9,1.1)", 9},
                                  {"TIME(1.5,0,0)", 1.0 / 24},
                                  {R"(TIMEVALUE("2024-01-31"))", 0},
                                  {"DATEVALUE(A1)", failure("#VALUE!")},
                                  {R"(VALUE("a"))", failure("#VALUE!")},
                                  {"CEILING(-2.5,-2)", -4},
                                  {"CEILING(-2.5,2)", -2},
                                  {"FLOOR(-2.5,-2)", -2},
                                  {"FLOOR(-2.5,2)", -4},
                                  {"FLOOR(2.5,-2)", failure("#NUM!")},
                                  {"FLOOR(2.5,0)", failure("#DIV/0!")},
                                  {"MROUND(5,-2)", failure("#NUM!")},
                                  {"QUOTIENT(1,0)", failure("#DIV/0!")},
                                  {"COMBINA(2,3)", 4},
                                  {"BITLSHIFT(1,48)", failure("#NUM!")}});
}

TEST(functions, booleans_texts_and_gaps_have_excels_meaning_in_its_workbooks) {
  expect_results(dialect::excel,
                 {{"AVERAGEA(A1:A2,TRUE)", 2},
                  {"N(TRUE)", 1},
                  {"FVSCHEDULE(1,B1:B2/10)", 1.3 * 1.7},
                  {R"(WORKDAY(1,1,"x"))", failure("#VALUE!")},
                  {"IRR(B1:B2*{-1;1})", 4.0 / 3},
                  {"COT(0)", failure("#DIV/0!")},
                  {"GEOMEAN(0,1)", failure("#NUM!")},
                  {"SUMX2MY2(A1:A2,B1:B3)", failure("#N/A")},
                  {"SWITCH(TRUE,1,2,A1>1,3)", 3},
                  {R"(SWITCH(1,"1",2,3))", 3},
                  {R"(ISEVEN("4")+0)", 1},
                  {"SUMXMY2(A1:A2,B1:B2)", 4},
                  {"ERROR.TYPE(LN(0))", 6},
                  {"SKEW(1,1,1)", failure("#DIV/0!")},
                  {"SKEW.P(0,0,3)", 0.707106781186548},
                  {"BINOM.DIST.RANGE(4,0.5,1,2)", 0.625},
                  {"POISSON(0,0,TRUE)", 1}},
                 "5,3\nx,7\n");
}

TEST(functions, securities_have_excels_meaning_in_its_workbooks) {
  const std::string bill = "DATE(2008,3,31),DATE(2008,6,1)";
  expect_results(dialect::excel, {{"TBILLPRICE(" + bill + ",0.09)", 98.45},
                                  {"ROUND(TBILLYIELD(" + bill + ",98.45),6)", 0.091417},
                                  {"ROUND(TBILLEQ(" + bill + ",0.0914),6)", 0.094151},
                                  // It earns as much as a bond at that yield, whose coupon is invested again.
                                  {"(1+TBILLEQ(100,465,0.05)/2)^2", 1 / (1 - 0.05 * 365 / 360)},
                                  {"ROUND(PRICE(DATE(2008,2,15),DATE(2017,11,15),0.0575,0.065,100,2,0),6)", 94.634362},
                                  {"PRICE(DATE(2024,4,1),DATE(2024,7,1),0.08,0.04,100,2)", 104 / 1.01 - 2},
                                  {"YIELD(DATE(2024,4,1),DATE(2024,7,1),0.08,104/1.01-2,100,2)", 0.04},
                                  {"ROUND(DURATION(DATE(2018,7,1),DATE(2048,1,1),0.08,0.09,2,1),5)", 10.91915},
                                  {"ACCRINT(39508,39691,39569,0.1,1000,2,0)", 100.0 / 6},
                                  {"ACCRINT(DATE(2023,4,1),DATE(2023,7,1),DATE(2024,2,1),0.1,1000,2,1)",
                                   50 * (91.0 / 181 + 1 + 31.0 / 182)},
                                  {"INTRATE(DATE(2023,2,1),DATE(2023,8,1),100,101)", 0.02}});
}

TEST(functions, a_few_names_mean_other_functions_in_opendocument) {
  expect_results(dialect::calc, {{"FDIST(3,2,2)", 0.25}, {"FINV(0.25,2,2)", 3}});
  expect_results(dialect::opendocument, {{"FDIST(3,2,2)", 0.75},
                                         {"LEGACY.FDIST(3,2,2)", 0.25},
                                         {"FINV(0.75,2,2)", 3},
                                         {"CEILING(-2.5,-2)", -2},
                                         {"COM.MICROSOFT.CEILING(-2.5,-2)", -4},
                                         {"COM.MICROSOFT.FLOOR(-2.5,2)", -4}});
}

// The long figures are from mpmath, at 40 digits.
TEST(functions, distributions_stay_accurate_far_out_and_for_large_shapes) {
  expect_results(dialect::calc,
                 {{"GAMMADIST(11845.086228200347,12350.306271261563,1,1)", 2.0462203287329245e-06},
                  {"CHIDIST(160925.9132876016,155940)", 4.973281015356991e-19},
                  {"GAMMAINV(1.1915231785562928e-12,2.6967341769407494,1)", 6.423485437101847e-05},
                  {"GAMMAINV(0.01,0.001,1)", 0},
                  {"BETAINV(0.9792439423336519,0.01825776913842549,775.6969058629701)", 0.00028659387636409113},
                  {"T.DIST.2T(9.172498299862209,499435)", 4.638603447462874e-20},
                  {"TINV(3.381452067857933e-123,2)", 1.7196829371027105e+61},
                  {"TINV(0.9999247199332385,1)", 0.00011824965290095904},
                  {"POISSON(192527,194044.915734957)", 0.00028149840258561424},
                  {"BINOMDIST(3865,15084,0.2702587011923496,1)", 5.0062057237549427e-05},
                  {"CRITBINOM(1E9+1,0.5,0.500001)", 500'000'001},
                  {"BESSELJ(601.0237970142811,0)", -0.03193525023366214},
                  {"COMBIN(52,26)-495918532948103", 1},
                  {"F.INV(0,3,4)", 0}});
}

TEST(functions, a_rate_is_found_far_from_the_guess_and_is_an_error_if_there_is_none) {
  expect_results(dialect::calc, {{"RATE(3650,PMT(0.0002,3650,1000),1000)", 0.0002},
                                 {"RATE(200,-1500,1000)", 1.5},
                                 {"RATE(3650,-1,-100,FV(0.0002,3650,-1,-100))", 0.0002},
                                 {"PMT(-1,-2,1000)", failure("#NUM!")},
                                 {"IRR({-100,0,1})", -0.9},
                                 {"XIRR({-1,30},{0;365})", 29},
                                 {"RATE(10,1,1,1)", failure("#NUM!")},
                                 {"IRR({1,-1,1})", failure("#NUM!")},
                                 {"YIELD(1,367,0,125,100,1)", -0.2}});
}

TEST(functions, huge_arguments_end_at_once) {
  expect_results(dialect::calc, {{"FACT(1E300)", failure("#VALUE!")},
                                 {"COMBIN(1E300,1E299)", failure("#NUM!")},
                                 {"PERMUT(1E300,1E299)", failure("#NUM!")},
                                 {"PERMUT(1,1E300)", failure("Err:502")},
                                 {"BESSELJ(1E300,1)", failure("Err:502")},
                                 {"WORKDAY(1,1E300)", failure("Err:502")},
                                 {"EDATE(1,1E300)", failure("Err:502")},
                                 {"VDB(9,1,1E300,0,1E299)", failure("Err:502")},
                                 {"GAMMADIST(1E300,2,1E-300,1)", 1}});
}

TEST(functions, a_paired_array_of_ranges_that_differ_in_shape_is_an_error) {
  expect_results(dialect::calc,
                 {{"XIRR($A$1:$B$9,$A$1:$A$90+$B$1:$B$2)", failure("Err:502")},
                  {"XNPV(1,$A$1:$A$90*$B$1:$B$2,$A$1:$A$90)", failure("Err:502")}},
                 "1,2\n3,4\n5,6\n");
}

TEST(functions, units_have_the_sizes_that_define_them) {
  expect_results(dialect::excel, {{R"(CONVERT(1,"lbm","kg"))", 0.45359237},
                                  {R"(CONVERT(1,"gal","l"))", 3.785411784},
                                  {R"(CONVERT(32,"F","C"))", 0},
                                  {R"(CONVERT(1,"kWh","MJ"))", 3.6},
                                  {R"(CONVERT(1,"km2","ha"))", 100},
                                  {R"(CONVERT(1,"kg","m"))", failure("#N/A")},
                                  {R"(CONVERT(1,"kft","m"))", failure("#N/A")}});
}

TEST(functions, in_excels_databases_a_text_asks_for_a_beginning_and_a_blank_row_for_all) {
  const std::string table = "name,age,Name,name\nAnn,1,ann,=Ann\nAnna,2,,\nBo,4,,\n";
  const std::string sum = "DSUM($A$1:$B$4,2,";
  expect_results(dialect::excel, {{sum + "$C$1:$C$2)", 3}, {sum + "$D$1:$D$2)", 1}, {sum + "$C$1:$C$3)", 7}}, table);
  EXPECT_THROW(computed(table, {'=' + sum + "C1:C2)"}), std::runtime_error);
  EXPECT_THROW(computed(table, {'=' + sum + "$A$2:$A$3)"}), std::runtime_error);
}

TEST(functions, a_tables_dates_and_times_are_taken_for_the_texts_that_they_were) {
  expect_results(dialect::calc, {{"DATEVALUE(A1)", 45322}, {"TIMEVALUE(A1)", 0.25}}, "2024-01-31T06:00\n");
}

TEST(functions, the_skewness_of_a_growing_range_is_that_of_one_walked_in_full) {
  std::string table;
  for (int row = 0; row < 200; ++row) table += fmt::format("{}\n", 1'000'000'000 + row * row * row % 101);
  const calc::book book = computed(table, {"=SKEW($A$1:A1)+KURT($A$1:A1)", "=SKEW(A1:A200)+KURT(A1:A200)"});
  EXPECT_NEAR(calc::number_in(book.cells_of(book.groups[0])[199]), calc::number_in(book.cells_of(book.groups[1])[0]),
              1e-12);
}

TEST(functions, now_is_the_clocks_time_and_today_its_date) {
  const double utc = 25'569 + static_cast<double>(std::time(nullptr)) / 86'400;
  const calc::book book = computed("1\n", {"=NOW()", "=TODAY()"});
  const double now = calc::number_in(book.cells_of(book.groups[0])[0]);
  EXPECT_NEAR(now, utc, 15.0 / 24);
  EXPECT_EQ(calc::number_in(book.cells_of(book.groups[1])[0]), std::floor(now));
}

TEST(functions, each_random_call_and_row_draws_its_own_number) {
  std::string table;
  for (int row = 0; row < 1000; ++row) table += "1\n";
  const calc::book book = computed(table, {"=SUM(RAND())", "=RAND()-RAND()", "=RANDBETWEEN(-1,1)"});
  const auto distinct = [&](std::size_t k) {
    std::set<double> found;
    for (const calc::cell each : book.cells_of(book.groups[k])) found.insert(calc::number_in(each));
    return found;
  };
  const std::set<double> drawn = distinct(0);
  EXPECT_EQ(drawn.size(), 1000);
  EXPECT_NEAR(std::reduce(drawn.begin(), drawn.end()), 500, 70);
  EXPECT_EQ(distinct(1).size(), 1000);
  EXPECT_EQ(distinct(2), (std::set{-1.0, 0.0, 1.0}));
}

TEST(functions, a_saved_result_of_the_clock_is_kept_for_what_is_verified) {
  calc::book_builder builder(calc::saved_results::kept);
  builder.begin_sheet("a");
  builder.set_formula(0, 0, "today()-1", calc::number_cell(100), calc::general_format);
  builder.set_formula(1, 0, R"x(A1+ISTEXT("NOW()"))x", calc::number_cell(0), calc::general_format);
  calc::book book = std::move(builder).finish();
  calc::evaluate(book);
  EXPECT_EQ(book.sheets[0].at(1, 0), calc::number_cell(101));
}

}  // namespace
}  // namespace yoke::testing
