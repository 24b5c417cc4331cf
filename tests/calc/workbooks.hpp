#pragma once

#include <zip.h>

#include "apps/run_yoke.hpp"
#include "calc/sheets.hpp"
#include "calc/workbook.hpp"

namespace yoke::testing {

using ::testing::EndsWith;
using ::testing::StartsWith;

/// The book, after it is written as .xlsx and read again.
inline calc::book through_xlsx(const calc::book& book) {
  const scratch_folder folder;
  files::write_in_parts(folder.path / "book", [&](const files::sink& put) { calc::write_xlsx(book, {}, put); });
  return calc::read_workbook(folder.path / "book");
}

/// Of a cell's format, in the first sheet.
inline std::string code_at(const calc::book& book, std::int64_t column, std::int64_t row) {
  return book.formats[book.format_at(0, column, row)].code;
}

/// Makes small workbooks from their XML.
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
    std::string formats;
    std::string styles = "<xf/>";
    for (int number = 200; const std::string& code : codes) {
      formats += "<numFmt numFmtId='" + std::to_string(++number) + "' formatCode='" + code + "'/>";
      styles += "<xf numFmtId='" + std::to_string(number) + "'/>";
    }
    pack({{"xl/styles.xml", "<styleSheet><numFmts>" + formats +
                                "</numFmts><cellStyleXfs><xf numFmtId='14'/></cellStyleXfs><cellXfs>" + styles +
                                "<xf numFmtId='14'/></cellXfs></styleSheet>"},
          {"_rels/.rels",
           "<Relationships><Relationship Id='a' Type='http://t/officeDocument' Target='xl/main.xml'/>"
           "<Relationship Id='b' Type='http://t/extended-properties' Target='app.xml'/></Relationships>"},
          {"xl/_rels/main.xml.rels",
           "<Relationships><Relationship Id='1' Target='one.xml'/><Relationship Id='2' Target='/xl/two.xml'/>"
           "<Relationship Id='3' Type='http://t/sharedStrings' Target='strings.xml'/>"
           "<Relationship Id='4' Type='http://t/styles' Target='styles.xml'/></Relationships>"},
          {"xl/main.xml",
           "<workbook xmlns:r='r'><sheets><sheet name='Loan' sheetId='5' r:id='1'/><sheet name=\"Bob's rates\" "
           "r:id='2'/></sheets>"
           "<definedNames><definedName name='Rate'>'Bob''s rates'!$A$1</definedName><definedName "
           "name='loop'>loop</definedName></definedNames>" +
               settings + "</workbook>"},
          {"app.xml", "<Properties><Application>" + program + "</Application></Properties>"},
          {"xl/strings.xml", "<sst><si><r><t>=a</t></r><r><t>_x0009_b</t></r><rPh><t>no</t></rPh></si></sst>"},
          {"xl/one.xml", sheet(first)},
          {"xl/two.xml", sheet(second)}});
  }

  void save_ods(const std::string& body, const std::string& styles = "") const {
    pack({{"content.xml", "<o:document-content xmlns:o='urn:xmlns:office:1.0' xmlns='table'><o:automatic-styles>" +
                              styles + "</o:automatic-styles><o:body><o:spreadsheet>" + body +
                              "</o:spreadsheet></o:body></o:document-content>"}});
  }

  /// The first sheet's values.
  [[nodiscard]] std::string recomputed() const {
    calc::book book = calc::read_workbook(path);
    calc::evaluate(book);
    return as_csv(book);
  }

  [[nodiscard]] command_result calc(const std::string& flags = "") const {
    return run_yoke("calc " + quoted(path) + ' ' + flags);
  }

  /// Of an .xlsx: elements of its main part, and the formats of its styles from 1. The next style is a built-in date.
  std::string settings;
  std::vector<std::string> codes;
  std::string program = "Microsoft Excel";  ///< That saved it.
  const scratch_folder folder;
  const std::filesystem::path path = folder.path / "book";
};

}  // namespace yoke::testing
