#include "calc/workbook.hpp"

#include "calc/workbooks.hpp"
#include "files/input.hpp"

namespace yoke::testing {
namespace {

using nlohmann::json;

TEST_F(workbooks, an_xlsx_is_recomputed_in_order_across_sheets) {
  save_xlsx(
      "<row><c><v>100</v></c><c t='s'><v>0</v></c><c t='b'><v>1</v></c><c t='d'><v>2024-01-02T12:00:00</v></c></row>"
      "<row><c><f t='shared' si='0' ref='A2:A4'>A1*(1+rate)</f><v>150</v></c><c t='e'><v>#N/A</v></c></row>"
      "<row><c><f t='shared' si='0'/><v>999</v></c><c t='inlineStr'><is><t>007</t></is></c></row>"
      "<row r='4'><c r='A4'><f>A3*(1+rate)</f></c><c r='D4' "
      "t='str'><f>IF(B3=\"007\",\"Y\"=\"y\")</f><v>1</v></c></row>",
      "<row><c><f>Loan!C1/2</f><v>0.5</v></c><c><f>WEBSERVICE(1)</f><v>1</v></c></row>");
  EXPECT_EQ(calc("--sheet 1").output,
            "100,\"'=a\tb\",TRUE,2024-01-02 12:00:00\n150,#N/A,,\n225,\"007\",,\n337.5,,,TRUE\n");
  const command_result verified = calc("--sheet loan --verify");
  EXPECT_EQ(verified.output,
            "Loan!A3: saved 999, computed 225\nLoan!D4: saved \"1\", computed TRUE\n2 of 3 saved results differ, and 1 "
            "formulas have none.\n");
  EXPECT_EQ(verified.status, 1);
  EXPECT_EQ(json_from("calc --sheet Loan " + quoted(path)).at("columns").at(0),
            json::parse(
                R"j({"formula":"=A1*(1+rate)","column":"A","first_row":2,"sheet":"Loan","values":[150,225,337.5]})j"));
  EXPECT_THAT(calc("--verify").output, HasSubstr("cell Bob's rates!B1: the function \"WEBSERVICE\" is unknown"));
  EXPECT_THAT(calc("--sheet nope").output, HasSubstr("The workbook has \"Loan\", "));
}

TEST_F(workbooks, an_ods_has_repeats_names_and_its_own_rules_for_texts) {
  save_ods(
      "<table name='S 1'><table-row number-rows-repeated='2'><table-cell o:value-type='percentage' o:value='0.5' "
      "number-columns-repeated='2'>"
      "<p>50%</p></table-cell><table-cell o:value-type='string'><o:annotation><p>note</p></o:annotation><p>a<s "
      "c='2'/><span>b</span></p></table-cell>"
      "<table-cell number-columns-repeated='16000'/></table-row><table-row-group><table-row><table-cell "
      "o:value-type='time' o:time-value='PT36H00M00S'/>"
      "<table-cell formula=\"of:=SUM([.A1:.B2];[$'T.2'.$A$1];top)\"/><table-cell formula='of:=COUNTIF([.C1:.C2];\"A "
      "+[b;]\")'/></table-row></table-row-group>"
      "<table-row number-rows-repeated='1048000'><table-cell/></table-row></table>"
      "<table name='T.2'><table-row><table-cell o:value-type='date' o:date-value='1900-01-09'/></table-row></table>"
      "<named-expressions><named-range name='top' cell-range-address=\"$'S 1'.$A$1:.$B$1\"/></named-expressions>");
  EXPECT_EQ(calc("--sheet 'S 1'").output, "0.5,0.5,a  b\n0.5,0.5,a  b\n1.5,13,2\n");
  EXPECT_THAT(calc().output, HasSubstr("only the first of 2"));
  EXPECT_THAT(calc("--verify").output, HasSubstr("no results to compare with"));
}

TEST_F(workbooks, all_unsupported_cells_are_listed_and_the_rest_is_verified) {
  save_xlsx(
      "<row><c><v>1</v></c><c><f>IFERROR(A1,0)</f><v>1</v></c><c><f>NOPE()</f><v>1</v></c><c><f>D1</f></c></row>"
      "<row><c><f>NOPE(1)</f><v>2</v></c><c><f>IFERROR(A2,0)</f><v>2</v></c><c><f>OTHER()</f></c></row>"
      "<row><c><v>3</v></c><c><f>IFERROR(A3,0)</f><v>4</v></c><c><f>COUNT(B1:B3)</f><v>3</v></c></row>");
  const command_result verified = calc("--verify -o " + quoted(folder.path / "out.csv"));
  EXPECT_THAT(verified.output,
              AllOf(HasSubstr("Loan!B3: saved 4, computed 3\n1 of 2 saved results differ."),
                    HasSubstr("4 cells cannot be computed, nor 2 that need them."),
                    HasSubstr("This holds for 2 cells: Loan!A2, Loan!C1."),
                    HasSubstr("cell Loan!C2: the function \"OTHER\""), HasSubstr("cell Loan!D1 depends on itself")));
  EXPECT_EQ(verified.status, 1);
  EXPECT_FALSE(std::filesystem::exists(folder.path / "out.csv"));
  EXPECT_THAT(calc().output, AllOf(StartsWith("yoke: 4 cells cannot be computed"), HasSubstr("depends on itself")));
  EXPECT_THAT(calc("--verify --json").output,
              AllOf(HasSubstr(R"("unsupported":4,"dependent":2)"), HasSubstr("[1,null,3]")));

  std::string rows;
  for (int k = 0; k < 300; ++k) rows += "<row><c><f>NOPE_" + std::to_string(k) + "()</f></c></row>";
  save_xlsx(rows);
  EXPECT_THAT(calc().output, HasSubstr("200 more cells have other causes."));
}

TEST_F(workbooks, an_array_formula_of_one_cell_works_out_its_lists) {
  const std::string numbers = "<row><c><v>1</v></c><c><v>-2</v></c><c><v>3</v></c></row>";
  save_xlsx(
      numbers +
      "<row><c><f t='array' ref='A2'>MIN(IF(A1:C1>1,A1:C1))</f></c><c><f t='array' ref='B2'>SUM(A1:C1*A1:C1)</f></c>"
      "<c><f t='array' ref='C2'>INDEX(A1:C1,MATCH(1,(A1:C1&lt;0)*1,0))</f></c></row>");
  EXPECT_EQ(recomputed(), "1,-2,3\n3,14,-2\n");
  for (const std::string formula : {"D1:D3*2", "SUM(A1:C1*D1:D3)"}) {
    save_xlsx(std::string(numbers).append("<row><c><f t='array' ref='A2'>").append(formula).append("</f></c></row>"));
    EXPECT_THAT(calc().output, AllOf(HasSubstr("an array formula"), HasSubstr("not supported")));
  }
}

TEST_F(workbooks, the_results_of_an_array_formula_are_not_taken_for_constants) {
  save_xlsx("<row><c><f>'Bob''s rates'!B2</f></c></row>",
            "<row><c><f t='dataTable' ref='A1:B2'/><v>1</v></c></row><row><c><v>3</v></c><c><v>4</v></c></row>");
  EXPECT_THAT(calc("--sheet 1").output, HasSubstr("cell Bob's rates!B2: array formulas"));
}

TEST_F(workbooks, sheets_without_cells_are_passed_over) {
  pack({{"_rels\\.rels", "<a><Relationship Type='t/officeDocument' Target='Main.xml'/></a>"},
        {"_rels/main.xml.rels",
         "<a><Relationship Id='c' Type='t/chartsheet' Target='c.xml'/><Relationship Id='m' Type='t/xlMacrosheet' "
         "Target='m.xml'/>"
         "<Relationship Id='h' Target='h.xml'/><Relationship Id='d' Target='d.xml'/><Relationship Id='s' "
         "Type='t/sharedStrings' Target='none.xml'/></a>"},
        {"main.xml",
         "<a><sheet name='Module' id=''/><sheet name='Macro' id='m'/><sheet name='Chart' id='c'/><sheet name='Hidden' "
         "state='hidden' id='h'/>"
         "<sheet name='Data' id='d'/><definedName name='own' localSheetId='4'>7</definedName></a>"},
        {"c.xml", "<chartsheet/>"},
        {"h.xml", "<worksheet><sheetData><row><c><v>1</v></c></row></sheetData></worksheet>"},
        {"d.xml", "<worksheet><sheetData><row><c><f>own</f></c></row></sheetData></worksheet>"}});
  EXPECT_THAT(calc().output, AllOf(HasSubstr("\"Data\""), EndsWith("\n7\n")));
  EXPECT_EQ(calc::sheet_as_csv(path, "2"), "1\n");
}

TEST_F(workbooks, a_sheet_as_a_table_has_the_saved_results) {
  codes = {"h:mm"};
  save_xlsx(
      "<row><c t='s'><v>0</v></c><c s='1'><v>0.5</v></c><c s='2'><v>45356</v></c><c t='b'><v>1</v></c><c "
      "t='e'><v>#N/A</v></c>"
      "<c><f>NOPE()</f><v>2.5</v></c><c><f>F1*2</f></c></row>");
  EXPECT_EQ(calc::sheet_as_csv(path, {}), "\"=a\tb\",12:00:00,2024-03-05,TRUE,#N/A,2.5,5\n");
}

TEST_F(workbooks, what_is_written_as_xlsx_reads_back_and_holds_no_formula) {
  const calc::book book = computed("1e-7,=1+1\n\n\"<a>&\r\n\x01_x0041_\",é\n", {"=1/A1", "=FISHER(2)"});
  files::write_in_parts(path, [&](const files::sink& put) { calc::write_xlsx(book, {}, put); });
  const calc::book again = calc::read_workbook(path);
  EXPECT_THAT(again.groups, IsEmpty());
  EXPECT_EQ(as_csv(again), "1e-07,'=1+1,10000000,#NUM!\n,,#DIV/0!,#NUM!\n\"<a>&\r\n\x01_x0041_\",é,#VALUE!,#NUM!\n");
  EXPECT_EQ(again.sheets[0].at(2, 1), calc::error::division_by_zero);
}

TEST_F(workbooks, faults_and_excess_are_refused_with_their_cause) {
  std::string deep;
  for (int k = 0; k < 300; ++k) deep += "<a>";
  for (const auto& [rows, cause] : std::map<std::string, std::string>{
           {"<row><c><v>x</v></c></row>", "cell A1 holds \"x\", which is no number"},
           {"<row><c t='s'><v>1</v></c></row>", "no shared string"},
           {"<row><c><f t='shared' si='3'/></c></row>", "no shared formula"},
           {"<row><c><f t='array' ref='A1:A2'>1</f><v>1</v></c></row>", "cell Loan!A1: array formulas"},
           {"<row><c><f>loop</f></c></row>", "in the name \"loop\", brackets nest"},
           {"<row><c><f>A1</f></c></row>", "depends on itself"},
           {"<row><c r='A2'><v>1</v></c><c r='A1'><v>1</v></c></row>", "out of order"},
           {"<row><c r='XFD1048576'><v>1</v></c></row>", "The limits are"},
           {"<row><c><row/></c></row>", "a cell in row 1 holds a row or another cell"},
           {"<row><f t='array' ref='A1:B2'>1</f><c><v>y</v></c></row>", "cell A1 holds \"y\""},
           {"<row>", "XML is damaged"},
           {deep, "nests over 256"}}) {
    save_xlsx(rows);
    const command_result refused = calc();
    EXPECT_THAT(refused.output, HasSubstr(cause));
    EXPECT_EQ(refused.status, 1);
  }
  save_ods(
      "<table><table-row number-rows-repeated='2000000000'><table-cell o:value-type='float' "
      "o:value='1'/></table-row></table>");
  EXPECT_THAT(calc().output, HasSubstr("The limits are"));
  save_ods("<table><table-row><table-cell><p><s c='2000000000'/></p></table-cell></table-row></table>");
  EXPECT_THAT(calc().output, HasSubstr("longer than 1 MiB"));
  pack({{"content.xml", "<!DOCTYPE a [<!ENTITY b 'c'>]><a/>"}});
  EXPECT_THAT(calc().output, HasSubstr("declares entities"));

  pack({{"content.xml", "<a/>"}, {"more", "b"}});
  std::string bytes = files::read(path);
  constexpr std::size_t unpacked_size_at = 24;
  for (std::size_t at = 0; (at = bytes.find("PK\1\2", at + 1)) != std::string::npos;)
    bytes[at + unpacked_size_at + 3] = '\xf0';
  folder.write("book", bytes);
  EXPECT_THAT(calc().output, HasSubstr("unpacks to over 4 GiB"));
}

TEST_F(workbooks, a_damaged_file_is_read_or_refused) {
  save_xlsx("<row><c><v>1</v></c><c t='s'><v>0</v></c></row>");
  const std::string whole = files::read(path);
  const std::string expected = as_csv(calc::read_workbook(path));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    for (const std::string& damaged :
         {whole.substr(0, at), std::string(whole).replace(at, 1, 1, static_cast<char>(~whole[at]))}) {
      folder.write("book", damaged);
      try {
        ASSERT_EQ(as_csv(calc::read_workbook(path)), expected) << at;
      } catch (const std::runtime_error& refused) {
        ASSERT_THAT(refused.what(), HasSubstr("cannot read"));
      }
    }
  }
}

TEST(reference_sheets, both_workbooks_verify) {
  const std::filesystem::path folder = REFERENCE_DATA;
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is not there";
  for (const char* name : {"workbook.xlsx", "workbook.ods"}) {
    EXPECT_EQ(run_yoke("calc --verify " + quoted(folder / name)).output, "0 of 1992 saved results differ.\n");
    EXPECT_EQ(json_from("calc " + quoted(folder / name)).at("columns").size(), 83);
  }
}

}  // namespace
}  // namespace yoke::testing
