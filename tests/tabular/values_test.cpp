#include "tabular/values.hpp"

#include "support/support.hpp"

namespace yoke::testing {
namespace {

using tabular::value_kind;

void expect_value(const char* text, double number, value_kind kind, tabular::notation how = {}) {
  const tabular::value read = tabular::parse_value(text, how).value_or(tabular::value{-12345});
  EXPECT_DOUBLE_EQ(read.number, number) << text;
  EXPECT_EQ(read.kind, kind) << text;
}

TEST(table_values, amounts_are_read_with_their_signs_and_units) {
  for (const char* text : {"-$1,200.50", "$-1,200.50", "($1,200.50)", "$ (1,200.50)", "-1200.5 USD", "CHF -1'200.50",
                           "1,200.50€-", "-US$1200.5"})
    expect_value(text, -1200.5, value_kind::money);
  expect_value("1.200,50\u00a0€", 1200.5, value_kind::money, {.decimal = ','});
  expect_value("Rs. 1,23,456.50", 123'456.5, value_kind::money);
  expect_value("\u20131\u2019200", -1200, value_kind::number);
  expect_value("$ -", 0, value_kind::money);
  expect_value("-5%", -0.05, value_kind::percentage);
  expect_value("+12,5 %", 0.125, value_kind::percentage, {.decimal = ','});
  expect_value("(5)", -5, value_kind::number);
  expect_value("True", 1, value_kind::boolean);
  expect_value("FALSE", 0, value_kind::boolean);
}

TEST(table_values, dates_and_times_count_days_as_a_spreadsheet_does) {
  constexpr double day = 45'356;
  for (const char* text : {"2024-03-05", "2024/3/5", "5 Mar 2024", "05-MAR-24", "March 5, 2024", "5. March 2024",
                           "05Mar2024", "Tuesday, March 5, 2024", "Tue 5 Mar 24"})
    expect_value(text, day, value_kind::date);
  expect_value("05.03.24", day, value_kind::date, {.dates = tabular::date_order::day_first});
  expect_value("3/5/2024", day, value_kind::date, {.dates = tabular::date_order::month_first});
  expect_value("24-03-05", day, value_kind::date, {.dates = tabular::date_order::year_first});
  expect_value("25/03/2024", day + 20, value_kind::date);
  for (const char* text : {"2024-03-05T18:00:00Z", "2024-03-05 6:00 PM", "2024-03-05T20:00:00.000+02:00"})
    expect_value(text, day + 0.75, value_kind::date_time);
  expect_value("12:00 am", 0, value_kind::time);
  expect_value("36:00:00", 1.5, value_kind::time);
}

TEST(table_values, all_else_is_text) {
  for (const char* text : {"-",
                           "%",
                           "$",
                           "--5",
                           "-(5)",
                           "$5%",
                           "USD5",
                           "A5",
                           "5 kg",
                           "1-2",
                           "3/4",
                           "1.2.10",
                           "2024-02-30",
                           "03/01/2024",
                           "13/13/2024",
                           "1/2/202",
                           "12:60",
                           "13:00 pm",
                           "1:5",
                           "May",
                           "May 2024",
                           "2024-03-05x",
                           "+44 1632 961 186",
                           "192.168.1.1",
                           "truest",
                           "1,23,45",
                           "Monday"})
    EXPECT_FALSE(tabular::parse_value(text, {})) << text;
}

}  // namespace
}  // namespace yoke::testing
