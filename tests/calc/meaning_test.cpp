// What a workbook's settings and formats mean for its values.

#include "calc/workbooks.hpp"

namespace yoke::testing {
namespace {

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

}  // namespace
}  // namespace yoke::testing
