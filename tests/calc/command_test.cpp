#include "apps/run_yoke.hpp"
#include "files/input.hpp"

namespace yoke::testing {
namespace {

class calc_command : public ::testing::Test {
 protected:
  [[nodiscard]] std::string on(std::string_view table) const {
    folder.write("data.csv", table);
    return "calc " + quoted(folder.path / "data.csv") + ' ';
  }

  const scratch_folder folder;
};

TEST_F(calc_command, every_row_keeps_its_number_and_every_field_its_spelling) {
  EXPECT_EQ(run_yoke(on("\xef\xbb\xbfx,y\r\n1.50,\"a,b\"\r\n\r\n007\r\n4,5,6\r\n\r\n") + "-f 'twice=A2*2' -f '=D2+A3'")
                .output,
            "\xef\xbb\xbfx,y,,twice,D2+A3\n1.50,\"a,b\",,3,3\n,,,0,7\n007,,,14,18\n4,5,6,8,8\n");
  EXPECT_EQ(run_yoke(on("\n1\n2\n") + "-f '=A1+1'").output, ",1\n1,2\n2,3\n");
  EXPECT_EQ(run_yoke(on("x;y\n1,5;2\n") + "-f '=A2/B2'").output, "x;y;A2/B2\n1,5;2;0,75\n");
  EXPECT_EQ(run_yoke(on("New York\nSan Jose\n") + "--no-header -f '=ISTEXT(A1)'").output, "New York,1\nSan Jose,1\n");
}

TEST_F(calc_command, the_header_is_guessed_or_given) {
  EXPECT_EQ(run_yoke(on("1\n2\n") + "--header -f '=A2'").output, "1,A2\n2,2\n");
  EXPECT_EQ(run_yoke(on("x\n2\n") + "--no-header -f '=A1'").output, "x,x\n2,2\n");
  EXPECT_THAT(run_yoke(on("Sales\n\nx,y\n1,2\n3,4\n") + "-f 's=A4+B4'").output,
              AllOf(HasSubstr("formulas are written for row 4"), HasSubstr("Sales,,\n,,\nx,y,s\n1,2,3\n3,4,7\n")));
}

TEST_F(calc_command, a_doubtful_reading_is_refused_with_the_flag_that_settles_it) {
  for (const auto& [text, formula, flag] : {std::array{"item,2024\nA,2010\nB,3\n", "=B2*2", "--header"},
                                            {"x\n1\n2\n", "=A1*2", "--no-header"},
                                            {"item;price\n1.1;1,5\n1.2;2,5\n", "=SUM(B$2:B2)", "--decimal comma"},
                                            {"a,day,b\n1,03/01/2024,2\n", "=SUM(A2:C2)", "--dates day-first"}}) {
    const auto refused = run_yoke(on(text) + "-f '" + formula + "'");
    EXPECT_NE(refused.status, 0) << text;
    EXPECT_THAT(refused.output, HasSubstr(flag));
  }
  EXPECT_EQ(run_yoke(on("a,day,b\n1,03/01/2024,2\n") + "-f 's=A2+C2'").output, "a,day,b,s\n1,03/01/2024,2,3\n");
  EXPECT_EQ(run_yoke(on("day,x\n2024-01-01,1\n2024-02-01,2\n") + "-f 'late (sum)=SUMIF(A$2:A2,\">2024-01-15\",B$2:B2)'")
                .output,
            "day,x,late (sum)\n2024-01-01,1,0\n2024-02-01,2,2\n");
}

TEST_F(calc_command, json_has_numbers_texts_and_distinct_errors) {
  EXPECT_EQ(json_from(on("0\n1\n\"a\"\"\"\n\n-0\n") + "-f 'f=FISHER(A1)' -f '=IF(ISTEXT(A1),A1,1/A1)'"),
            nlohmann::json::parse(R"j(
      {"format_version":1,"columns":[
       {"formula":"=FISHER(A1)","name":"f","column":"B","first_row":1,"values":[0,{"error":"Err:502"},{"error":"#VALUE!"},0,0]},
       {"formula":"=IF(ISTEXT(A1),A1,1/A1)","column":"C","first_row":1,
        "values":[{"error":"#DIV/0!"},1,"a\"",{"error":"#DIV/0!"},{"error":"#DIV/0!"}]}]})j"));
}

TEST_F(calc_command, text_never_becomes_a_formula_or_code) {
  EXPECT_EQ(run_yoke(on("=1+1,-2\n@cmd,-\n") + "--no-header -f '=A1' -f '=\"+1\"'").output,
            "'=1+1,-2,'=1+1,\"'+1\"\n'@cmd,-,'@cmd,\"'+1\"\n");
  EXPECT_THAT(run_yoke(on("1\n") + "--show-kernel -f '=IF(A1>0,SQRT(A1),\"*/ intruder\")'").output,
              AllOf(HasSubstr("__kernel void"), HasSubstr("sqrt("), Not(HasSubstr("intruder"))));
}

TEST_F(calc_command, tables_are_read_as_a_spreadsheet_reads_them) {
  for (const auto& [table, flags, results] :
       {std::array{"name,phone,qty\nAnn,+44 1632 961 186,6\nBo,+44 1632 964 357,4\n", "-f '=C2*2'", "[12,8]"},
        {"x\n1,5\n2,25\n", "--decimal comma -f '=A2*2'", "[3,4.5]"},
        {"task,start,end\nA,2024-01-03,2024-02-05\nB,2024-03-07,2024-04-19\n", "-f '=C2-B2'", "[33,43]"},
        {"start,end\n03/01/2024,05/02/2024\n28/03/2024,31/03/2024\n", "-f '=B2-A2'", "[33,3]"},
        {"day\n03/01/2024\n28/02/2024\n", "-f '=COUNTIF(A:A,\"<01/02/2024\")'", "[1,1]"},
        {"a;b\n1;1,25\n2;2,5\n", "-f '=COUNTIF(B:B,\">1,5\")'", "[1,1]"},
        {"item,price\npen,\"$1,200.50\"\nink,$99.50\n", "-f '=SUM(B:B)'", "[1300,1300]"},
        {"name,paid\nA,TRUE\nB,FALSE\n", "-f '=COUNTIF(B:B,TRUE)'", "[1,1]"},
        {"name,n\nCaf\xe9,1\n", "--encoding windows-1252 -f '=COUNTIF(A:A,\"Café\")'", "[1]"}})
    EXPECT_EQ(json_from(on(table) + flags).at("columns").at(0).at("values"), nlohmann::json::parse(results)) << table;
  EXPECT_THAT(run_yoke(on("name,n\nCaf\xe9,1\n") + "-f =B2").output, HasSubstr("--encoding"));
  EXPECT_EQ(run_yoke(on("n,change\n2,-5%\n3,+8%\n") + "-f 'p=A2*B2'").output, "n,change,p\n2,-5%,-0.1\n3,+8%,0.24\n");
}

TEST_F(calc_command, an_outputs_format_follows_its_name) {
  for (const auto& [table, name, expected] : {std::array{"a,b\nx\ty,1\n", "out.TSV", "a\tb\tc\n\"x\ty\"\t1\t0.5\n"},
                                              {"a\tb\nx,y\t1\n", "out.csv.gz", "a,b,c\n\"x,y\",1,0.5\n"},
                                              {"a\tb\nx\t1,5\n", "out.csv", "a;b;c\nx;1,5;0,75\n"},
                                              {"a|b\nx|1\n", "out.txt", "a|b|c\nx|1|0.5\n"}}) {
    EXPECT_EQ(run_yoke(on(table) + "-f c=B2/2 -o " + quoted(folder.path / name)).status, 0);
    EXPECT_EQ(files::read(folder.path / name), expected);
  }
  for (const char* name : {"out.json", "out.parquet", "out.ods.gz"})
    EXPECT_THAT(run_yoke(on("1\n") + "-f 1 -o " + quoted(folder.path / name)).output, HasSubstr("cannot be written"));
}

TEST_F(calc_command, a_failure_leaves_files_as_they_were) {
  folder.write("out.csv", "old");
  const std::string to = " -o " + quoted(folder.path / "out.csv");
  for (const auto& [flags, cause] :
       std::map<std::string, std::string>{{"-f '=NOPE(A1)'" + to, "cell B1: the function \"NOPE\""},
                                          {to, "Give it a formula"},
                                          {"--verify", "do not apply"},
                                          {"-f 1 -o " + quoted(folder.path / "data.csv"), "would replace"},
                                          {"-f 1 -o " + quoted(folder.path / "out.ods"), "cannot be written"}}) {
    const command_result refused = run_yoke(on("1\n") + flags);
    EXPECT_THAT(refused.output, HasSubstr(cause));
    EXPECT_EQ(refused.status, 1);
  }
  EXPECT_EQ(files::read(folder.path / "out.csv"), "old");
  EXPECT_EQ(run_yoke(on("1\n") + "-f =A1/4" + to).output, "");
  EXPECT_EQ(files::read(folder.path / "out.csv"), "1,0.25\n");
  EXPECT_THAT(run_yoke(on("1\n\"2\n") + "-f 1").output, HasSubstr("data.csv:2: column 1 opens a quote"));
  EXPECT_THAT(run_yoke(on(std::string(20'000, ',') + "1\n") + "-f 1").output, HasSubstr("which are the limits"));
}

}  // namespace
}  // namespace yoke::testing
