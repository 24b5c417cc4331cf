// What a workbook's settings and formats mean for its values.

#include "calc/workbooks.hpp"

namespace yoke::testing {
namespace {

TEST_F(workbooks, dates_count_from_the_workbooks_own_first_day) {
  settings = "<workbookPr date1904='1'/>";
  save_xlsx(
      "<row><c s='1'><v>43832</v></c><c><f>COUNTIF(A1,\">=2024-01-01\")</f></c><c><f>A1-\"2024-01-01\"</f></c>"
      "<c t='d'><v>12:00:00</v></c><c t='d'><v>1904-01-02</v></c><c><f>E1+\"6:00\"-D1-A1*0</f><v>0</v></c></row>");
  EXPECT_EQ(recomputed(), "2024-01-03,1,2,0.5,1904-01-02,0.75\n");
  for (const auto& [first_day, number] : {std::pair("1904-01-01", "43832"), std::pair("1900-01-01", "45292")}) {
    save_ods(
        std::string("<calculation-settings><null-date date-value='") + first_day +
        "'/></calculation-settings>"
        "<table><table-row><table-cell o:value-type='date' o:date-value='2024-01-03'/><table-cell formula='=[.A1]*1'/>"
        "<table-cell formula='=[.A1]-\"2024-01-01\"'/><table-cell formula='=DAY([.A1])'/></table-row></table>");
    EXPECT_EQ(recomputed(), std::string("2024-01-03,") + number + ",2,3\n");
    EXPECT_THAT(as_csv(through_xlsx(calc::read_workbook(path))), StartsWith("2024-01-03,"));
  }
}

TEST_F(workbooks, dates_booleans_and_zeros_stay_what_they_are) {
  codes = {"[$-409]d\\ mmm\\ yyyy;@", "dd/mm/yy hh:mm", "00000", "0.0\" days\"", "[h]:mm"};
  save_xlsx(
      "<row><c s='1'><v>45356</v></c><c s='2'><v>45356.75</v></c><c s='3'><v>501</v></c><c s='4'><v>2.25</v></c>"
      "<c s='5'><v>1.5</v></c><c s='6'><v>1</v></c><c t='b'><v>0</v></c><c><f>A1+1</f></c><c><f>H1>A1</f></c>"
      "<c t='inlineStr'><v>12</v><is><t>12</t></is></c></row>");
  const std::string expected =
      "2024-03-05,2024-03-05 18:00:00,00501,2.25,1.5,1900-01-01,FALSE,2024-03-06,TRUE,\"12\"\n";
  EXPECT_EQ(recomputed(), expected);
  calc::book book = calc::read_workbook(path);
  calc::evaluate(book);
  const calc::book again = through_xlsx(book);
  EXPECT_EQ(as_csv(again), expected);
  for (std::size_t k = 0; k < codes.size(); ++k) EXPECT_EQ(code_at(again, static_cast<std::int64_t>(k), 0), codes[k]);
}

TEST_F(workbooks, an_ods_keeps_its_formats_in_xlsx) {
  save_ods(
      "<table><table-column default-cell-style-name='day'/><table-row><table-cell o:value-type='date' "
      "o:date-value='2024-03-05'/>"
      "<table-cell style-name='child' o:value-type='currency' o:value='-1200.5'/><table-cell o:value-type='boolean' "
      "o:boolean-value='true'/>"
      "</table-row></table>",
      "<date-style name='D'><day style='long'/><text>.</text><month textual='true'/><text> </text><year "
      "style='long'/></date-style>"
      "<currency-style name='P'><number decimal-places='2' min-integer-digits='1' "
      "grouping='true'/><currency-symbol>€</currency-symbol></currency-style>"
      "<currency-style name='M'><text>-</text><number decimal-places='0'/><map condition='value()&gt;=0' "
      "apply-style-name='P'/></currency-style>"
      "<style name='day' data-style-name='D'/><style name='money' data-style-name='M'/><style name='child' "
      "parent-style-name='money'/>");
  const calc::book again = through_xlsx(calc::read_workbook(path));
  EXPECT_EQ(as_csv(again), "2024-03-05,-1200.5,TRUE\n");
  EXPECT_EQ(code_at(again, 0, 0), R"(dd\.mmm\ yyyy)");
  EXPECT_EQ(code_at(again, 1, 0), R"(#,##0.00"€";\-0)");
}

TEST_F(workbooks, precision_as_shown_rounds_constants_and_results) {
  settings = "<calcPr fullPrecision='0'/>";
  codes = {"0.00", "0.0%", "#,##0,", "0.0E+00", "0.000;(0.0)", "# ?/?"};
  std::string rows;
  for (const auto& [style, number] : {std::pair("1", "1.005"),
                                      {"2", "0.12345"},
                                      {"3", "12500"},
                                      {"4", "0.001251"},
                                      {"5", "-1.26"},
                                      {"7", "45356.125"},
                                      {"0", "1.23456"}})
    rows += std::string("<row><c s='") + style + "'><v>" + number + "</v></c><c s='" + style + "'><f>" + number +
            "</f></c></row>";
  save_xlsx(rows +
            "<row><c s='1'><f>10/3</f></c><c><f>A8*3</f></c></row><row><c s='2'><f>10/3</f></c><c "
            "s='1'><f>\"x\"</f></c></row>");
  EXPECT_EQ(recomputed(),
            "1.01,1.01\n0.123,0.123\n13000,13000\n0.0013,0.0013\n-1.3,-1.3\n"
            "2024-03-05 03:00:00,2024-03-05 03:00:00\n1.23456,1.23456\n3.33,9.99\n3.333,x\n");
  save_xlsx("<row><c s='6'><v>0.3</v></c></row>");
  EXPECT_THAT(calc().output, HasSubstr("precision as shown, which is not supported in the format \"# ?/?\""));

  save_ods(
      "<calculation-settings precision-as-shown='true'/><table><table-row><table-cell style-name='two' "
      "formula='=10/3'/>"
      "<table-cell formula='=[.A1]*3'/></table-row></table>",
      "<number-style name='N'><number decimal-places='2'/></number-style><style name='two' data-style-name='N'/>");
  EXPECT_EQ(recomputed(), "3.33,9.99\n");
}

TEST_F(workbooks, formulas_in_an_xlsx_mean_what_they_do_in_excel) {
  const std::vector<std::pair<std::string, std::string>> answers{{"SUM(A1:D1)", "12"},
                                                                 {"COUNT(A1:D1,B1,TRUE)", "3"},
                                                                 {"MIN(A1:D1)", "5"},
                                                                 {"COUNTA(A1:D1)", "4"},
                                                                 {"SUM(B1,A1>0,\"2\")", "3"},
                                                                 {"MEDIAN(A1:D1)", "6"},
                                                                 {"MEDIAN(\"2\",4)", "3"},
                                                                 {"B1+D1", "2"},
                                                                 {"AND(A1:D1)", "TRUE"},
                                                                 {"ISNUMBER(B1)", "FALSE"},
                                                                 {"B1=1", "FALSE"},
                                                                 {"FALSE>\"z\"", "TRUE"},
                                                                 {"Z9=FALSE", "TRUE"},
                                                                 {"IF(A1=0,1)", "FALSE"},
                                                                 {"COUNTIF(A1:D1,TRUE)", "2"},
                                                                 {"COUNTIF(A1:D1,1)", "0"},
                                                                 {"SUMPRODUCT(A1:D1>0)", "0"},
                                                                 {"SUMPRODUCT(--(A1:D1>6))", "3"},
                                                                 {"\"TRUE\"+1", "#VALUE!"},
                                                                 {"IF(\"true\",1,2)", "1"},
                                                                 {"NOT(\"FALSE\")", "TRUE"},
                                                                 {"AND(\"1\",1)", "#VALUE!"},
                                                                 {"ROUND(VDB(1,0,14,4.5,5.5,1.25),6)", "0.068726"},
                                                                 {"SQRT(-1)", "#NUM!"},
                                                                 {"ATAN2(0,0)", "#DIV/0!"},
                                                                 {"0^0", "#NUM!"},
                                                                 {"0^-1", "#DIV/0!"},
                                                                 {"LOG(2,1)", "#DIV/0!"},
                                                                 {"MEDIAN(Z1:Z2)", "#NUM!"},
                                                                 {"CORREL(A1:C1,A1:B1)", "#N/A"}};
  std::string rows = "<row><c><v>5</v></c><c t='b'><v>1</v></c><c><v>7</v></c><c><f>A1>0</f></c></row>";
  std::string expected = "5,TRUE,7,TRUE\n";
  for (const auto& [formula, answer] : answers) {
    rows += "<row><c><f>" + formula + "</f></c></row>";
    expected += answer + ",,,\n";
  }
  save_xlsx(rows);
  EXPECT_EQ(recomputed(), expected);
  save_xlsx("<row><c t='e'><f>LN(0)</f><v>#NUM!</v></c></row>");
  const nlohmann::json report = json_from("calc --verify " + quoted(path));
  EXPECT_EQ(report.at("verification").at("differing"), 0);
  EXPECT_EQ(report.at("columns").at(0).at("values"), nlohmann::json::parse(R"([{"error":"#NUM!"}])"));
}

TEST_F(workbooks, a_criterion_in_an_xlsx_matches_numbers_that_are_stored_as_text) {
  save_xlsx(
      "<row><c><v>12</v></c><c t='inlineStr'><is><t>12</t></is></c><c t='inlineStr'><is><t>012</t></is></c>"
      "<c t='inlineStr'><is><t>x</t></is></c><c><f>COUNTIF(A1:D1,A1)</f></c><c><f>COUNTIF(A1:D1,C1)</f></c>"
      "<c><f>COUNTIF(A1:D1,\"&gt;5\")</f></c><c><f>COUNTIF(A1:D1,D1)</f></c><c><f>MATCH(C1,A1:D1,0)</f></c>"
      "<c><f>COUNTIF(A1:D1,\"&lt;&gt;12\")</f></c></row>");
  EXPECT_THAT(recomputed(), ::testing::EndsWith(",x,3,3,1,1,3,3\n"));
  save_xlsx(
      "<row><c><v>12</v></c><c><v>12</v></c><c><f>COUNTIF(A$1:A$2,B1)</f></c></row>"
      "<row><c t='inlineStr'><is><t>12</t></is></c><c t='inlineStr'><is><t>&gt;5</t></is></c>"
      "<c><f>COUNTIF(A$1:A$2,B2)</f></c></row>");
  EXPECT_EQ(recomputed(), "12,12,2\n\"12\",>5,1\n");
}

TEST_F(workbooks, results_that_calc_saved_are_verified_by_its_rules) {
  program = "LibreOffice/7.4";
  save_xlsx("<row><c t='b'><v>1</v></c><c><f>SUM(A1:A2)</f><v>1</v></c></row>");
  EXPECT_EQ(calc("--verify").output, "0 of 1 saved results differ.\n");
  EXPECT_EQ(recomputed(), "TRUE,0\n");
}

}  // namespace
}  // namespace yoke::testing
