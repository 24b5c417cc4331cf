#include "calc/workbook.hpp"

#include <zip.h>

#include "apps/run_yoke.hpp"
#include "calc/sheets.hpp"
#include "files/input.hpp"

namespace yoke::testing {
namespace {

using nlohmann::json;

class workbooks : public ::testing::Test {
 protected:
  void pack(const std::map<std::string, std::string>& parts) const {
    zip_t* zip = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, bytes] : parts)
      zip_file_add(zip, name.c_str(), zip_source_buffer(zip, bytes.data(), bytes.size(), 0), 0);
    ASSERT_EQ(zip_close(zip), 0);
  }

  /// Two sheets, given by their rows.
  void save_xlsx(const std::string& first, const std::string& second = "") const {
    const auto sheet = [](const std::string& rows) {
      return "<x:worksheet xmlns:x='s' xmlns='s'><x:sheetData>" + rows + "</x:sheetData></x:worksheet>";
    };
    pack({{"_rels/.rels",
           "<Relationships><Relationship Id='a' Type='http://t/officeDocument' Target='xl/main.xml'/></Relationships>"},
          {"xl/_rels/main.xml.rels",
           "<Relationships><Relationship Id='1' Target='one.xml'/><Relationship Id='2' Target='/xl/two.xml'/>"
           "<Relationship Id='3' Type='http://t/sharedStrings' Target='strings.xml'/></Relationships>"},
          {"xl/main.xml",
           "<workbook xmlns:r='r'><sheets><sheet name='Loan' sheetId='5' r:id='1'/><sheet name=\"Bob's rates\" "
           "r:id='2'/></sheets>"
           "<definedNames><definedName name='Rate'>'Bob''s rates'!$A$1</definedName><definedName "
           "name='loop'>loop</definedName></definedNames></workbook>"},
          {"xl/strings.xml", "<sst><si><r><t>=a</t></r><r><t>_x0009_b</t></r><rPh><t>no</t></rPh></si></sst>"},
          {"xl/one.xml", sheet(first)},
          {"xl/two.xml", sheet(second)}});
  }

  void save_ods(const std::string& body) const {
    pack({{"content.xml", "<o:document-content xmlns:o='urn:xmlns:office:1.0' xmlns='table'><o:body><o:spreadsheet>" +
                              body + "</o:spreadsheet></o:body></o:document-content>"}});
  }

  [[nodiscard]] command_result calc(const std::string& flags = "") const {
    return run_yoke("calc " + quoted(path) + ' ' + flags);
  }

  const scratch_folder folder;
  const std::filesystem::path path = folder.path / "book";
};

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

TEST_F(workbooks, what_is_written_as_xlsx_reads_back_and_holds_no_formula) {
  const calc::book book = computed("1e-7,=1+1\n\n\"<a>&\r\n\x01_x0041_\",\xff\n", {"=1/A1", "=FISHER(2)"});
  files::write_in_parts(path, [&](const files::sink& put) { calc::write_xlsx(book, {}, put); });
  const calc::book again = calc::read_workbook(path);
  EXPECT_THAT(again.groups, IsEmpty());
  EXPECT_EQ(as_csv(again),
            "1e-07,'=1+1,10000000,#NUM!\n,,#DIV/0!,#NUM!\n\"<a>&\r\n\x01_x0041_\",\uFFFD,#VALUE!,#NUM!\n");
  EXPECT_EQ(again.sheets[0].at(2, 1), calc::error::division_by_zero);
}

TEST_F(workbooks, faults_and_excess_are_refused_with_their_cause) {
  std::string deep;
  for (int k = 0; k < 300; ++k) deep += "<a>";
  for (const auto& [rows, cause] : std::map<std::string, std::string>{
           {"<row><c><v>x</v></c></row>", "cell A1 holds \"x\", which is no number"},
           {"<row><c t='s'><v>1</v></c></row>", "no shared string"},
           {"<row><c><f t='shared' si='3'/></c></row>", "no shared formula"},
           {"<row><c><f t='array' ref='A1'>1</f><v>1</v></c></row>", "cell Loan!A1: array formulas"},
           {"<row><c><f>loop</f></c></row>", "in the name \"loop\", brackets nest"},
           {"<row><c><f>A1</f></c></row>", "depends on itself"},
           {"<row><c r='A2'><v>1</v></c><c r='A1'><v>1</v></c></row>", "out of order"},
           {"<row><c r='XFD1048576'><v>1</v></c></row>", "The limits are"},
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
