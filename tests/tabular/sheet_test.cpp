#include "tabular/sheet.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/support.hpp"
#include "tabular/grid.hpp"
#include "tabular/numbers.hpp"

namespace yoke::testing {
namespace {

/// "names / row / row", with numbers in one spelling.
std::string content_of(std::string_view text, const tabular::hints& given = {}) {
  const tabular::sheet read = tabular::parse_sheet("t", text, given);
  std::string content = fmt::format("{}", fmt::join(read.names, "|"));
  read.for_each_row([&](std::size_t /*row*/, const std::vector<tabular::field>& fields) {
    for (std::size_t k = 0; k < read.width; ++k) {
      const auto number = tabular::parse_number(fields[k].core, read.form.decimal);
      content += (k == 0 ? " / " : "|") + (number ? fmt::format("{}", *number) : fields[k].text());
    }
  });
  return content;
}

std::string fault_in(std::string_view text) {
  return message_of<std::runtime_error>([&] { content_of(text); });
}

TEST(sheets, every_way_of_saving_gives_the_same_table) {
  for (const char* text : {
           "w,h,kind\n1.5,2000,a b\n-3,0.25,c\n4,5,c\n",
           "\xef\xbb\xbfw,h,kind\r\n1.5,2e3,a b\r\n\r\n-3,.25,c\r\n+4,5.,c",
           "w,h,kind\r1.5,2000,a b\r-3,0.25,c\r4,5,c\r",
           "w;h;kind\n1,5;2.000;a b\n\u22123;0,25;c\n4;5;c\n",
           "sep=;\nw;h;kind\n1,5;2 000;a b\n-3;0,25;c\n4;5;c\n",
           "w\th\tkind\n1.5\t2,000\ta b\n-3\t0.25\tc\n4\t5\tc\n",
           "Sizes, of things, 2024\nw,h,kind\n1.5,2000,a b\n-3,0.25,c\n4,5,c\n",
           "# w h kind\n1.5 2000 \"a b\"\n-3 0.25 c\n4 5 c\n",
           "# w,h,kind\n1.5,2000,a b\n-3,0.25,c\n4,5,c\n",
           "w|h|kind\n1.5|2'000|a b\n-3|0.25|c\n4|5|c\n",
           "  w   h kind\n1.5 2000\t\"a b\"\n -3 0.25\tc  \n  4    5\tc\n",
           "w h kind\n1,5 2000 \"a b\"\n-3 0,25 c\n4 5 c\n",
           "\"w\",\"h\",\"kind\"\n\"1,5\",\"2000\",\"a b\"\n\"-3\",\"0,25\",c\n4,5,c\n",
           "w, h, kind\n1.5, 2000, \"a b\"\n-3 , 0.25, c\n4, 5, c\n",
           "w,h,kind,\n1.5,2000,a b,\n-3,0.25,c,\n4,5,c,\n,,,\n",
           "Sizes, 2024\n\nw,h,kind\n1.5,2000,a b\n-3,0.25,c\n4,5,c\n",
           "\"Sizes\" of things;;\n;;\nw;h;kind\n1.5;2000;a b\n-3;0.25;c\n4;5;c\n",
           ("% Sizes\n@RELATION r\n@attribute w REAL\n@attribute 'h' numeric % cm\n@attribute kind{'a b', c}\n@data\n"
            "1.5,2000,'a b'\n% it's a comment\n-3,0.25,c\n4, 5, c % last\n"),
           ("@relation r\n@attribute w real\n@attribute h integer\n@attribute kind string\n@data\n1.5\t2000\t'a b'\n-3 "
            "0.25 c\n4 5 c"),
       }) {
    EXPECT_EQ(content_of(text), "w|h|kind / 1.5|2000|a b / -3|0.25|c / 4|5|c") << text;
  }
}

TEST(sheets, quotes_keep_separators_line_ends_and_quotes) {
  EXPECT_EQ(content_of("1,\"a,\"\"b\"\"\nc\"\n2,5\" nail\n"), " / 1|a,\"b\"\nc / 2|5\" nail");
  EXPECT_EQ(content_of("@relation r\n@attribute 'it\\'s' string\n@attribute b real\n@data\n'5\\%',1"), "it's|b / 5%|1");
  EXPECT_THAT(fault_in("1,\"a\nb\"\n2,c\n3\n4,c\n"), HasSubstr("t:4:"));
}

TEST(sheets, rarer_separators_inside_fields_stay_there) {
  EXPECT_EQ(content_of("1.5,2,a;b,p\n2.5,2,a;c,p\n"), " / 1.5|2|a;b|p / 2.5|2|a;c|p");
  EXPECT_EQ(content_of("hue,tags\nred,a;b\nblue,a;b\nblue,a;c\n"), "hue|tags / red|a;b / blue|a;b / blue|a;c");
  EXPECT_EQ(content_of("1\t2\tclass 1\n3\t4\tclass 1\n"), " / 1|2|class 1 / 3|4|class 1");
}

TEST(sheets, spaces_separate_only_where_nothing_else_does) {
  EXPECT_EQ(content_of("Ann,+44 1632 961 186,6\nBo,+44 1632 964 357,4\n"),
            " / Ann|+44 1632 961 186|6 / Bo|+44 1632 964 357|4");
  EXPECT_EQ(content_of("Ann\t01632 961 186\nBo\t01632 964 357\n"), " / Ann|01632 961 186 / Bo|01632 964 357");
  EXPECT_EQ(content_of("Max 100 GB;a\nPlus 50 GB;b\n"), " / Max 100 GB|a / Plus 50 GB|b");
  EXPECT_EQ(content_of("1,5 2,5\n3,5 4,25\n"), " / 1.5|2.5 / 3.5|4.25");
  EXPECT_EQ(content_of("1.5   2\t\"a b\"\n3.5   4\t\"c\"\n"), " / 1.5|2|a b / 3.5|4|c");
}

TEST(sheets, a_file_of_one_column_stays_one) {
  const auto width_of = [](const char* text, const tabular::hints& given = {}) {
    return tabular::parse_grid("t", text, given, 100, 100).width;
  };
  for (const char* text :
       {"phone\n+44 1632 961 186\n+44 1632 964 357\n", "01632 961 186\n01632 964 357\n", "amount\n1,5\n2\n3,75\n",
        "price\n$1,200.50\n$2,000.00\n", "n\n1 234 567\n2 345 678\n", "5 Mar 2024\n6 Mar 2024\n",
        "day\nMar 5, 2024\nMar 6, 2024\n", "Max 100 GB\nPlus 50 GB\n", "2024-01-02 10:00\n2024-01-03 11:00\n"})
    EXPECT_EQ(width_of(text), 1) << text;
  EXPECT_EQ(width_of("1,5\n2,25\n", {.decimal = ','}), 1);
  EXPECT_EQ(width_of("1,5\n2,25\n"), 2);
  EXPECT_EQ(width_of("x y\n1 2\n3 4\n"), 2);
  EXPECT_THAT(message_of<std::runtime_error>([&] { return width_of("amount\n1,5\n2,25\n"); }), HasSubstr("--decimal"));
  EXPECT_THAT(message_of<std::runtime_error>([&] { return width_of("Size\n1 2\n3 4\n"); }), HasSubstr("--separator"));
}

TEST(sheets, text_is_decoded_by_its_mark_or_by_the_flag) {
  using namespace std::string_view_literals;
  EXPECT_EQ(content_of("\xff\xfe\x31\0,\0\xe9\0\n\0"sv), " / 1|é");
  EXPECT_EQ(content_of("\xfe\xff\0\x31\0,\0\xe9"sv, {.encoding = "latin1"}), " / 1|é");
  EXPECT_EQ(content_of("1,\x80\n", {.encoding = "windows-1252"}), " / 1|€");
  EXPECT_THAT(fault_in("1,a\n2,caf\xe9\n"), AllOf(HasSubstr("t:2:"), HasSubstr("--encoding")));
  EXPECT_THAT(fault_in("1,a\n2,\xc3"), HasSubstr("--encoding"));
  EXPECT_THAT(fault_in("\x31\0,\0a\0"sv), HasSubstr("--encoding utf-16le"));
  EXPECT_THAT(message_of<std::runtime_error>([] { content_of("1,a", {.encoding = "runes"}); }), HasSubstr("not known"));
  std::string long_text;
  for (int row = 0; row < 300'000; ++row) long_text += "1,\xe9\xe9\x80\n";
  EXPECT_EQ(tabular::parse_sheet("t", long_text, {.encoding = "cp1252"}).text.size(), 3 + 300'000 * 10);
}

TEST(sheets, the_order_of_day_and_month_is_the_columns_own_or_else_the_files) {
  using tabular::date_order;
  const auto order_of = [](const char* text, const tabular::hints& given = {}) {
    const tabular::sheet read = tabular::parse_sheet("t", text, given);
    read.spelling.require_certain(0);
    return read.spelling.of(0).dates;
  };
  EXPECT_EQ(order_of("03/01/2024,1/31/2024\n25/03/2024,2/1/2024\n"), date_order::day_first);
  EXPECT_EQ(order_of("03/01/2024,1/31/2024\n"), date_order::month_first);
  EXPECT_EQ(order_of("03.01.24,a\n", {.dates = date_order::day_first}), date_order::day_first);
  for (const char* text :
       {"03/01/2024,a\n", "03/01/2024,1/31/2024,31/1/2024\n", "1/2/2024,a\n13/1/2024,a\n1/13/2024,a\n"})
    EXPECT_THAT(message_of<std::runtime_error>([&] { return order_of(text); }), HasSubstr("--dates")) << text;
}

TEST(sheets, a_header_is_told_from_data) {
  const auto has_header = [](const char* text) { return tabular::parse_sheet("t", text).header.has_value(); };
  EXPECT_FALSE(has_header("1,2,a\n3,4,b\n5,6,a\n"));
  EXPECT_FALSE(has_header("1,7,rare\n3,4,b\n5,6,b\n"));
  EXPECT_FALSE(has_header("?,2,a\n3,4,b\n5,6,b\n"));
  EXPECT_FALSE(has_header("oops,2,a\n3,4,b\n5,6,a\n"));
  EXPECT_FALSE(has_header("red,big,yes\nblue,big,no\nred,small,no\n"));
  EXPECT_TRUE(has_header("colour,size,ok\nblue,big,no\nred,big,no\nred,small,yes\n"));
  EXPECT_TRUE(has_header(",x,y\n0,1.5,1\n1,2.5,0\n"));
  EXPECT_TRUE(has_header("2019,2020,kind\n3,4,b\n5,6,b\n7,7,b\n"));
  EXPECT_TRUE(has_header("0,1,2,3\n.1,.2,.3,1\n.4,.5,.6,0\n"));
  EXPECT_TRUE(has_header("400,410,420,kind\n1,9,4,b\n5,6,2,b\n"));
  EXPECT_TRUE(has_header("task,start\nA,2024-01-03\nB,2024-03-07\n"));
  EXPECT_TRUE(has_header("region,2024,2023\nNorth,10,25\nSouth,30,70\n"));
  EXPECT_TRUE(has_header("region,2024-01-01\nNorth,10\nSouth,30\n"));
  EXPECT_FALSE(has_header("Ann,1990,2012\nBo,1985,2009\nCy,1970,2020\n"));
  EXPECT_FALSE(has_header("2024-01-01,5%\n2024-01-02,6%\n"));
  std::string fractions = "1,3,8\n";
  for (int row = 0; row < 9; ++row) fractions += "0.5,0.25,1\n";
  EXPECT_TRUE(has_header(fractions.c_str()));
  EXPECT_EQ(content_of("\"x\" \"y\"\n\"a\" 1 2\n\"b\" 3 4\n"), "|x|y / a|1|2 / b|3|4");
  EXPECT_EQ(content_of("size,hue\nbig,red\n", {.training = {2, {"Hue", "size"}}}), "size|hue / big|red");
  EXPECT_EQ(content_of("5,9\n3,4\n", {.has_header = true}), "5|9 / 3|4");
  EXPECT_EQ(content_of("x,y\n3,4\n", {.has_header = false}), " / x|y / 3|4");
}

TEST(sheets, the_training_table_settles_what_a_few_rows_cannot) {
  const tabular::hints given{.keeps_empty_rows = true, .training = {.width = 3, .words = {"red"}}};
  EXPECT_EQ(content_of("0,10.5,\n", given), " / 0|10.5|");
  EXPECT_EQ(content_of("red,s,u\nblue,m,v\nblue,m,v\n", given), " / red|s|u / blue|m|v / blue|m|v");
  EXPECT_EQ(content_of("red,,\n,,\n\nblue,1,2\n", given), " / red|| / || / blue|1|2");
  EXPECT_EQ(content_of("?,,\n3,1,2\n"), " / ?|| / 3|1|2");
  const tabular::hints narrow{.training = {.width = 2, .separator = ';', .decimal = ','}};
  EXPECT_EQ(content_of("3,5\n20,5\n", narrow), " / 3.5 / 20.5");
  EXPECT_EQ(content_of("New York\nLos Angeles\n", narrow), " / New York / Los Angeles");
  EXPECT_EQ(content_of("a,b,y\nkg,cm,kind\n1,2,u\n3,4,u\n5,6,v\n", {.has_header = true}),
            "a|b|y / 1|2|u / 3|4|u / 5|6|v");
}

TEST(sheets, a_number_with_two_readings_is_not_guessed) {
  EXPECT_THAT(fault_in("5;a\n1,234;b\n"), AllOf(HasSubstr("t:2: column 1 has \"1,234\""), HasSubstr("--decimal")));
  EXPECT_THAT(fault_in("5;a\n1.234;b\n"), HasSubstr("--decimal"));
  EXPECT_EQ(content_of("5;a\n1,234;b\n", {.decimal = ','}), " / 5|a / 1.234|b");
  EXPECT_EQ(content_of("5;a\n1,234;b\n", {.decimal = '.'}), " / 5|a / 1234|b");
  EXPECT_EQ(content_of("5\ta\n1.234\tb\n", {.training = {.decimal = ','}}), " / 5|a / 1234|b");
  EXPECT_EQ(content_of("5,a\n1.234,b\n"), " / 5|a / 1.234|b");
}

TEST(sheets, only_numbers_are_numbers) {
  for (const char* text :
       {"", "-", ".", "--1", "1e", "0x10", "inf", "1.2.3", "12,34", "0,123", "1 2", "1,234,5", "2024-01-02"})
    EXPECT_FALSE(tabular::parse_number(text, '.')) << text;
  EXPECT_EQ(tabular::parse_number("-1.234.567,5e1", ','), -12345675);
  EXPECT_EQ(tabular::parse_number("1e999", '.'), HUGE_VAL);
  EXPECT_EQ(tabular::parse_number("1e-999", '.'), 0);
}

TEST(sheets, each_fault_has_its_place) {
  EXPECT_THAT(fault_in("x,y,z\n1,2,a\n3,4\n5,6,a\n"), HasSubstr("t:3: the row ends before column 3 (\"z\")"));
  EXPECT_THAT(fault_in("x,y,c\n1,2,a\n2,3\n4,5\n"), HasSubstr("t:3:"));
  EXPECT_THAT(fault_in("1,a\n3,4,b\n5,6,a\n"), HasSubstr("t:1: the row ends before column 3"));
  EXPECT_THAT(fault_in("1,2,a\n\n3,4,5,b\n5,6,a\n"), HasSubstr("t:3: the row goes on to column 4"));
  EXPECT_THAT(fault_in("1,2,a\n3,4,\"b\n5,6,a\n"), HasSubstr("t:2: column 3 opens a quote"));
  EXPECT_THAT(fault_in("\n \n"), HasSubstr("no rows"));
  EXPECT_THAT(fault_in("PK\3\4"), HasSubstr("workbook"));
  EXPECT_THAT(fault_in("@relation r\n@attribute a relational\n"), HasSubstr("t:2: column 1 (\"a\") has no type"));
  EXPECT_THAT(fault_in("@relation r\n@attribute a real\n1\n"), HasSubstr("t:3: \"1\" stands where"));
  EXPECT_THAT(fault_in("-1 1:0.5 3:2\n+1 2:1\n"), HasSubstr("LIBSVM"));
  std::string wide;
  for (std::size_t k = 0; k <= tabular::most_columns; ++k) wide += "1\t";
  EXPECT_THAT(fault_in(wide), HasSubstr("the limit is 1000000"));
}

}  // namespace
}  // namespace yoke::testing
