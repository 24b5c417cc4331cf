// What LibreOffice 7.4 cannot answer for: Excel's meanings, its newer lookups, and lookups across a workbook.

#include "calc/sheets.hpp"

namespace yoke::testing {
namespace {

using nlohmann::json;

/// Each formula is alone beside the table, with the result of its first row.
void expect_in_excel(const std::vector<std::pair<std::string, json>>& cases) {
  const std::string table = "10,fig,3\n30,Pear,1\n20,apple,3\n30,a*,1\n,,8\n";
  for (const auto& [formula, expected] : cases) {
    calc::book book = calc::read_table(tabular::parse_grid("table", table, {.has_header = false}, 9, 9),
                                       std::vector{calc::new_column(formula)});
    book.follows_excel = true;
    calc::evaluate(book);
    EXPECT_TRUE(agrees(book, book.cells_of(book.groups[0])[0], expected)) << formula << " gives\n" << as_csv(book);
  }
}

json excel_error(const std::string& name) { return {{"error", name}}; }

TEST(lookups, xlookup_and_xmatch_have_all_their_modes) {
  expect_in_excel({{"=XLOOKUP(30,A:A,B:B)", "Pear"},
                   {"=XLOOKUP(30,A:A,B:B,,0,-1)", "a*"},
                   {"=XLOOKUP(25,A:A,B:B,\"none\")", "none"},
                   {"=XLOOKUP(25,A:A,B:B,,-1)", "apple"},
                   {"=XLOOKUP(25,A:A,B:B,,1,-1)", "a*"},
                   {"=XLOOKUP(35,A:A,B:B,,1)", excel_error("#N/A")},
                   {"=XLOOKUP(\"A*\",B:B,A:A)", 30},
                   {"=XLOOKUP(\"A*\",B:B,A:A,,2)", 20},
                   {"=XLOOKUP(A5,A:A,C:C)", 8},
                   {R"(=XLOOKUP("a"&A5&"*",B:B,A:A))", 30},
                   {"=ISBLANK(XLOOKUP(8,C:C,B:B))*1", 1},
                   {"=XLOOKUP(10,A1:A4,B1:B3)", excel_error("#VALUE!")},
                   {"=XLOOKUP(1,(A1:A4=30)*(B1:B4<\"b\"),B1:B4)", "a*"},
                   {"=XLOOKUP(20,A1:A4,XLOOKUP(\"fig\",A1:C1,A1:C4))", "apple"},
                   {"=SUM(XLOOKUP(20,A1:A4,A1:C4))", 23},
                   {"=XMATCH(\"g\",B1:B4,1)", 2},
                   {"=XMATCH(4,{5,4,3},0,-2)", 2},
                   {"=XMATCH(4.5,{3,4,5},1,2)", 3},
                   {"=XMATCH(10,A1:A4,3)", excel_error("#VALUE!")}});
}

TEST(lookups, a_workbook_of_excels_gets_its_results_where_calc_differs) {
  expect_in_excel({{"=VLOOKUP(10,A1:B4,3,FALSE)", excel_error("#REF!")},
                   {"=VLOOKUP(10,A1:B4,0,FALSE)", excel_error("#VALUE!")},
                   {R"(=VLOOKUP(A5,{0,"zero";5,"five"},2))", "zero"},
                   {"=MATCH(\"10\",A:A,0)", excel_error("#N/A")},
                   {"=MATCH(\"*\",A1:C1,0)", 2},
                   {"=MATCH(TRUE,{1,FALSE,TRUE},0)", 3},
                   {"=MATCH(5,{9,5,5,1},-1)", 2},
                   {"=MATCH(1E+300,A1:C1)", 3},
                   {"=INDEX(A1:A4,5)", excel_error("#REF!")},
                   {"=CHOOSE(3,1,2)", excel_error("#VALUE!")},
                   {"=COUNTIF(A1:C4,\"*\")", 4},
                   {"=SUMIFS(A1:A3,C1:C4,3)", excel_error("#VALUE!")},
                   {"=COUNTIF(A1:A4,NA())", 0},
                   {"=RANK(15,A:A)", excel_error("#N/A")},
                   {"=LARGE(A:A,2.5)", 20},
                   {"=SMALL(A:A,5)", excel_error("#NUM!")},
                   {"=PERCENTRANK(A:A,20)", 0.333},
                   {"=PERCENTRANK(A:A,30,1)", 0.6},
                   {"=PERCENTILE.EXC(A:A,0.1)", excel_error("#NUM!")},
                   {"=MODE(C:C)", 3},
                   {"=MODE(A1:A3)", excel_error("#N/A")}});
}

TEST(lookups, tables_may_be_on_other_sheets_and_have_names) {
  calc::book_builder builder;
  calc::text_pool& texts = builder.made().texts;
  builder.made().names = {{"prices", "Stock!$A:$B"}, {"bands", R"({0,"low";150,"high"})"}};
  builder.begin_sheet("Orders");
  for (std::int64_t row = 0; row < 100; ++row) builder.set(0, row, texts.add("\u00c9" + std::to_string(row * 3)));
  for (std::int64_t column = 1;
       const char* formula :
       {"=IFNA(VLOOKUP(A1,Prices,2,FALSE),-1)", "=LOOKUP(B1+1,Bands)", "=SUM(Stock!1:2)+COUNTBLANK(Stock!$1:$1)",
        "=HLOOKUP(0,Stock!$1:$200,ROW(),FALSE)", "=SUMIF(Stock!A$1:INDEX(Stock!A:A,ROW()*3),A1,Stock!B$1)"})
    builder.fill_down(column++, {0, 100}, formula);
  builder.begin_sheet("Stock");
  for (std::int64_t row = 0; row < 200; ++row) {
    builder.set(0, row, texts.add("\u00e9" + std::to_string(row)));
    builder.set(1, row, calc::number_cell(static_cast<double>(row)));
  }
  calc::book book = std::move(builder).finish();
  calc::evaluate(book);
  const std::string table = as_csv(book);
  EXPECT_THAT(table, HasSubstr("\n\u00c93,3,low,16385,1,3\n"));
  EXPECT_THAT(table, HasSubstr("\n\u00c9198,198,high,16515,66,198\n\u00c9201,-1,low,16517,67,0\n"));
}

}  // namespace
}  // namespace yoke::testing
