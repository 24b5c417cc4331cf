// What is written shows as it was typed, and reads back as the same values.

#include "calc/workbooks.hpp"

namespace yoke::testing {
namespace {

TEST(faithful_output, each_value_gets_the_format_that_shows_it_as_typed) {
  const std::vector<std::tuple<std::string, double, std::string>> values{
      {"12.5", 12.5, "General"},
      {"1.50", 1.5, "0.00"},
      {"123456789012", 123456789012, "0"},
      {"\"1,200\"", 1200, "#,##0"},
      {"1.5E+07", 1.5e7, "0.0E+00"},
      {"03", 3, "00"},
      {"-5%", -0.05, "0%"},
      {"+8.5%", 0.085, R"(\+0.0%;\-0.0%)"},
      {"\"$1,200.50\"", 1200.5, R"(\$#,##0.00)"},
      {"(5.00 €)", -5, R"x(0.00" €";\(0.00" €)")x"},
      {"2024-03-05", 45356, R"(yyyy\-mm\-dd)"},
      {"25/3/24", 45376, R"(dd\/m\/yy)"},
      {"\"March 5, 2024\"", 45356, R"(mmmm\ d", "yyyy)"},
      {"2024-03-05T18:00:00.000Z", 45356.75, R"(yyyy\-mm\-dd\Thh:mm:ss.000\Z)"},
      {"6:00 PM", 0.75, R"(h:mm\ AM/PM)"},
      {"36:00", 1.5, "[h]:mm"}};
  std::string row = "TRUE";
  for (const auto& [typed, number, code] : values) row += ',' + typed;
  const calc::book book = through_xlsx(computed(row, {}));
  EXPECT_EQ(book.sheets[0].at(0, 0), calc::true_cell);
  for (std::int64_t column = 1; const auto& [typed, number, code] : values) {
    EXPECT_TRUE(agrees(book, book.sheets[0].at(column, 0), number)) << typed;
    EXPECT_EQ(code_at(book, column++, 0), code);
  }
}

TEST(faithful_output, ids_keep_their_digits_zeros_and_plus) {
  const calc::book book =
      computed("4000123412341234561,01234,+441632960001,2310009E13\n4000123412341234562,12345,+441632960002,x\n",
               {"=A1", "=B1", "=C1", "=COUNTIF(A:A,A1)", "=B1*1"});
  EXPECT_EQ(
      as_csv(through_xlsx(book)),
      R"("4000123412341234561","01234","+441632960001","2310009E13","4000123412341234561","01234","+441632960001",1,1234)"
      "\n"
      R"("4000123412341234562","12345","+441632960002",x,"4000123412341234562","12345","+441632960002",1,12345)"
      "\n");
}

TEST(faithful_output, long_numbers_are_numbers_where_a_formula_takes_them_so) {
  EXPECT_EQ(as_csv(computed("1700000000000000001,1\n1800000000000000001,2\n", {"=MAX(A:A)", "=A1>1.75e18"})),
            "\"1700000000000000001\",1,1.8e+18,0\n\"1800000000000000001\",2,1.8e+18,1\n");
}

TEST(faithful_output, a_result_that_is_plainly_a_date_shows_as_one) {
  EXPECT_EQ(as_csv(computed("2024-01-31,2024-03-01,12:00\n",
                            {"=A1+30", "=B1-A1", "=IF(A1=0,\"\",MAX(A1:B1))", "=A1+C1", "=DATE(2024,2,29)",
                             "=EDATE(A1,1)", "=D1-1", "=A1*1", "=IF(A1>0,5,A1)"})),
            "2024-01-31,2024-03-01,0.5,2024-03-01,30,2024-03-01,2024-01-31 "
            "12:00:00,2024-02-29,2024-02-29,2024-02-29,45322,5\n");
}

TEST(faithful_output, csv_reads_back_as_the_same_values) {
  const calc::book book =
      computed("-5%,=1+1,2024-01-31,''@x\n", {"=A1", "=\"-5\"", "=\"'=x\"", "=1/0", "=FISHER(2)", "=C1+0.25"});
  EXPECT_EQ(book.texts[book.sheets[0].at(3, 0)], "'@x");
  const calc::book again = computed(as_csv(book), {});
  for (std::int64_t column = 0; column < std::ssize(book.sheets[0].columns); ++column) {
    const calc::cell written = book.sheets[0].at(column, 0);
    const calc::cell read = again.sheets[0].at(column, 0);
    if (calc::is_text(written)) {
      EXPECT_TRUE(agrees(again, read, book.texts[written])) << column;
    } else {
      EXPECT_EQ(read, written) << column;
    }
  }
}

TEST(faithful_output, a_small_workbook_needs_no_zip64) {
  std::string bytes;
  calc::write_xlsx(computed("1\n", {}), {}, [&](std::string_view part) { bytes += part; });
  // The version that is needed to unpack a part follows its signature, and is 45 for Zip64.
  int parts = 0;
  for (std::size_t at = 0; (at = bytes.find("PK\3\4", at)) != std::string::npos; at += 4, ++parts)
    EXPECT_EQ(bytes[at + 4], 20);
  EXPECT_EQ(parts, 6);
}

}  // namespace
}  // namespace yoke::testing
