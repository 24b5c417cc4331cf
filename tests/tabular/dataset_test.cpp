#include "tabular/dataset.hpp"

#include <fmt/format.h>

#include <random>

#include "apps/idx_files.hpp"
#include "support/support.hpp"
#include "tabular/excerpt.hpp"

namespace yoke::testing {
namespace {

class datasets : public ::testing::Test {
 protected:
  [[nodiscard]] tabular::source file_with(std::string_view text, const tabular::word_rules& rules = {}) const {
    folder.write("t", text);
    return tabular::source(folder.path / "t", {}, {.rules = rules});
  }
  [[nodiscard]] tabular::dataset read(std::string_view text, const tabular::column_choice& choice = {},
                                      const tabular::word_rules& rules = {}) const {
    return tabular::read_dataset(file_with(text, rules), choice);
  }
  [[nodiscard]] std::string refusal(std::string_view text, const tabular::column_choice& choice = {},
                                    const tabular::word_rules& rules = {}) const {
    return message_of<std::runtime_error>([&] { return read(text, choice, rules); });
  }

  const scratch_folder folder;
  const tabular::word_rules dropping{.drops_rows_with_gaps = true};
  const std::string shapes =
      "x,colour,size,kind\n10,red,1,a\n?,red,2,b\n12,blue,3,b\n11,red,NA,a\n13,red,5,a\n14,blue,6,b\n";
};

TEST_F(datasets, rows_with_gaps_are_kept_unless_they_have_no_label) {
  const tabular::dataset data = read("x,colour,kind\n1,red,a\n,red,b\n3,NA,b\n4,,?\n?,?,\n5,,a\n");
  EXPECT_THAT(data.values, ElementsAre(0, 0, ::testing::IsNan(), 0, 2, 1, 4, 1));
  EXPECT_THAT(data.columns.features[1].words, ElementsAre("red", "?"));
  EXPECT_THAT(data.notices, ElementsAre(HasSubstr("3 of 6 rows have gaps"), HasSubstr("2 of 6 rows are left out")));
}

TEST_F(datasets, the_user_says_which_words_mean_missing) {
  const char* const regions = "x,region\n1,EU\n-999.0,NA\n3,APAC\n";
  EXPECT_THAT(refusal(regions), HasSubstr("--missing-words"));
  const tabular::dataset data = read("x,y,region\n1,1,EU\n-999.0,1,NA\n3,2,APAC\n", {}, {.missing = {{"-999"}}});
  EXPECT_THAT(data.values, ElementsAre(0, 0, ::testing::IsNan(), 0, 2, 1));
  EXPECT_THAT(data.columns.label.words, ElementsAre("EU", "NA", "APAC"));
  EXPECT_THAT(data.columns.informing({}).rules.missing.value(), ElementsAre("-999"));
  EXPECT_EQ(read("x,y,ok\nNA,1,YES\n2,1,NA\n3,2,NO\n").rows(), 2);
}

TEST_F(datasets, percentages_money_booleans_and_dates_are_numbers) {
  EXPECT_THAT(read("-50%,$0,FALSE,28/02/2024,a\n25%,\"$1,000.50\",true,01/03/2024,b\n").values,
              ElementsAre(-0.5, 0, 0, 0, 0.25, 1000.5, 1, 2));
  EXPECT_TRUE(read("TRUE,a\nFALSE,b\nunknown,a\nTRUE,b\n", {}).columns.features[0].is_nominal);
  EXPECT_THAT(refusal("02/01/2024,1,a\n03/01/2024,2,b\n"), HasSubstr("--dates"));
  EXPECT_EQ(read("02/01/2024,1,a\n03/01/2024,2,b\n", {.ignored = {"1"}}).rows(), 2);
}

TEST_F(datasets, words_match_in_any_case_and_new_ones_are_counted) {
  const char* const text = "1,Süß,a\n2,SÜSS,b\n3,herb,A\n4,herb,b\n";
  const tabular::dataset data = read(text);
  EXPECT_THAT(data.values, ElementsAre(0, 0, 1, 0, 2, 1, 3, 1));
  EXPECT_THAT(data.labels, ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(data.notices, Contains(HasSubstr("--match-case")));
  EXPECT_THAT(read(text, {}, {.minds_case = true}).labels, ElementsAre(0, 1, 2, 1));
  const tabular::dataset test =
      tabular::read_dataset(file_with("1,HERB,a\n1,dry,a\n1,su\u0308ß,B\n1,Dry,b\n"), data.columns);
  EXPECT_THAT(test.values, ElementsAre(0, 1, 0, 2, 0, 0, 0, 2));
  EXPECT_THAT(test.notices, Contains(HasSubstr("in 2 of 4 rows, column 2 has a word that training never saw")));
}

TEST_F(datasets, row_ids_are_left_out_and_sorted_features_stay) {
  const auto table = [](const std::string& name, const auto& cell) {
    std::string text = name == "-" ? "" : name + ",x,kind\n";
    for (int row = 0; row < 20; ++row) text += fmt::format("{},{}.5,{}\n", cell(row), row % 3, row < 10 ? "a" : "b");
    return text;
  };
  const auto features_of = [&](const std::string& text) { return read(text).columns.features.size(); };
  const auto counted = [](int row) { return row + 1; };
  const auto rising = [](int row) { return 20 + 3 * row; };
  for (const char* name : {"id", "PassengerId", "user_id", "", "Unnamed: 0", "index"})
    EXPECT_EQ(features_of(table(name, rising)), 1) << name;
  for (const char* name : {"-", "Sample no."}) EXPECT_EQ(features_of(table(name, counted)), 1) << name;
  EXPECT_EQ(features_of(table("name", [](int row) { return std::string(1, static_cast<char>('c' + row)); })), 1);
  for (const char* name : {"age", "-", "heat index", "acid"}) EXPECT_EQ(features_of(table(name, rising)), 2) << name;
  for (const char* name : {"year", "-"}) EXPECT_EQ(features_of(table(name, [](int row) { return 1990 + row; })), 2);
  EXPECT_EQ(features_of(table("store_id", [](int row) { return row % 4; })), 2);
  EXPECT_THAT(refusal(table("dose", counted)), AllOf(HasSubstr("--ignore 1"), HasSubstr("--keep 1")));
  EXPECT_EQ(read(table("id", counted), {.kept = {"id"}}).columns.features.size(), 2);
  const tabular::dataset data = read(table("id", counted));
  EXPECT_THAT(std::span(data.values).first(3), ElementsAre(0, 1, 2));
  EXPECT_THAT(data.notices, ElementsAre(HasSubstr("--keep 1")));
}

TEST_F(datasets, words_are_coded_and_rows_with_gaps_may_be_dropped) {
  const tabular::dataset data = read(shapes, {}, dropping);
  EXPECT_THAT(data.values, ElementsAre(0, 0, 0, 2, 1, 2, 3, 0, 4, 4, 1, 5));
  EXPECT_THAT(data.labels, ElementsAre(0, 1, 0, 1));
  EXPECT_EQ(data.columns.features[0].origin, 10);
  EXPECT_THAT(data.columns.features[1].words, ElementsAre("red", "blue"));
  EXPECT_THAT(data.source_rows, ElementsAre(0, 2, 4, 5));
  EXPECT_THAT(data.notices, ElementsAre(AllOf(HasSubstr("t:3: column 1 (\"x\")"), HasSubstr("2 of 6 rows"))));
  EXPECT_EQ(read(shapes, {.ignored = {"X", "3"}}).rows(), 6);
  EXPECT_THAT(read(shapes, {.label = "size", .ignored = {"1-2"}, .regression = true}, dropping).labels,
              ElementsAre(0, 1, 2, 4, 5));
  EXPECT_THAT(read("5,1\n7,1.0\n9,2\n", {.nominal = {"1"}}).labels, ElementsAre(0, 0, 1));
}

TEST_F(datasets, large_numbers_keep_their_differences) {
  EXPECT_THAT(read("1700000001,a\n1700000004,b\n1700000002.5,a\n").values, ElementsAre(0, 3, 1.5));
  EXPECT_THAT(read("0.25,a\n-1e9,b\n0.5,a\n").values, ElementsAre(0.25, -1e9, 0.5));
}

TEST_F(datasets, faults_are_named_with_their_place) {
  EXPECT_THAT(refusal("x,y,k\n1,2,a\n3,four,b\n5,6,a\n"),
              HasSubstr("t:3: column 2 (\"y\") has \"four\" where a number"));
  EXPECT_THAT(refusal("1.5;a\n2.5;b\n3,5;a\n"), HasSubstr("t:3: column 1 has \"3,5\", but the file's decimal mark"));
  EXPECT_THAT(refusal("1,a\n1e40,b\n"), HasSubstr("t:2: column 1 has 1e+40, and the limit"));
  EXPECT_THAT(refusal("1,a\n2,a\n"), HasSubstr("t:1: column 2 is the label, and has only one class"));
  EXPECT_THAT(refusal("1,?,a\n?,2,b\n3,4,b\n", {}, dropping), HasSubstr("2 of 3 rows are left out for missing values"));
  std::string prices;
  for (int row = 0; row < 12; ++row) prices += fmt::format("{},{}.5\n", row % 3, row);
  EXPECT_THAT(refusal(prices), AllOf(HasSubstr("--regression"), HasSubstr("--nominal 2")));
  EXPECT_EQ(read(prices, {.nominal = {"2"}}).columns.label.words.size(), 12);
  EXPECT_THAT(refusal("1\n2\n"), HasSubstr("no column to learn from"));
  EXPECT_THAT(refusal(shapes, {.label = "5"}), HasSubstr("no column \"5\".\nIts columns are 1 to 4, named \"x\""));
  EXPECT_THAT(refusal(shapes, {.label = "x", .ignored = {"1"}}), HasSubstr("both the label and ignored"));
  EXPECT_THAT(refusal(shapes, {.regression = true}), HasSubstr("t:2: column 4 (\"kind\") has \"a\" where a number"));
  EXPECT_THAT(refusal("x,x,y\n1,2,a\n", {.label = "x"}), HasSubstr("several columns named"));
  EXPECT_THAT(refusal("@relation r\n@attribute x real\n@attribute k {a,b}\n@data\n1,a\n2,c\n"),
              HasSubstr("t:6: column 2 (\"k\") has \"c\", which its @attribute does not list"));
}

TEST_F(datasets, lone_classes_and_empty_columns_draw_notices) {
  std::string text;
  for (int row = 0; row < 12; ++row) {
    text += std::to_string(row * 5 % 12) + ',' + std::to_string(row * row % 7) + ",name" + std::to_string(row) + ",," +
            (row == 5 ? "odd\n" : "even\n");
  }
  EXPECT_THAT(read(text).notices, ElementsAre(HasSubstr("column 3 has digits"), HasSubstr("column 4 has no values"),
                                              AllOf(HasSubstr("t:6:"), HasSubstr("\"odd\"")),
                                              HasSubstr("column 1 is a row id"), HasSubstr("--keep 3")));
}

TEST_F(datasets, test_rows_are_read_as_the_training_rows_were) {
  const tabular::schema like = read(shapes, {.ignored = {"size"}}).columns;
  const tabular::dataset reordered = tabular::read_dataset(file_with("kind;colour;x\nb;green;9\nc;blue;10,5\n"), like);
  EXPECT_THAT(reordered.values, ElementsAre(-1, 2, 0.5, 1));
  EXPECT_THAT(reordered.labels, ElementsAre(1, 2));
  EXPECT_THAT(reordered.notices, ElementsAre(HasSubstr("such as \"green\""), HasSubstr("such as \"c\"")));
  EXPECT_THAT(tabular::read_dataset(file_with("12,blue,0,a\n"), like).values, ElementsAre(2, 1));
  const auto refusal_of = [&](const char* text) {
    return message_of<std::runtime_error>([&] { return tabular::read_dataset(file_with(text), like); });
  };
  EXPECT_THAT(refusal_of("1,red,a\n"), HasSubstr("has 3 columns, and the training table has 4"));
  EXPECT_THAT(refusal_of("x,hue,size,kind\n1,red,2,a\n"), HasSubstr("no column \"colour\""));
}

TEST_F(datasets, names_match_beside_an_index_and_a_label_may_be_absent) {
  const tabular::schema like = read(",x,y,c\n0,1,9,a\n1,2,8,a\n2,9,1,b\n", {.kept = {"1"}}).columns;
  EXPECT_THAT(tabular::read_dataset(file_with(",y,x,c\n7,5,3,a\n"), like).values, ElementsAre(7, 2, 4));
  EXPECT_THAT(message_of<std::runtime_error>([&] { return tabular::read_unlabelled(file_with("x,y\n1,2\n"), like); }),
              HasSubstr("no column without a name"));
  EXPECT_EQ(tabular::read_unlabelled(file_with("7,?,5\n", dropping), like).rows_left_out, 1);
  for (const char* text : {"7,3,5\n", ",y,x\n7,5,3\n", "7,3,5,?\n"}) {
    const tabular::dataset found = tabular::read_unlabelled(file_with(text), like);
    EXPECT_THAT(found.values, ElementsAre(7, 2, 4));
    EXPECT_THAT(found.labels, ElementsAre(::testing::IsNan()));
  }
}

TEST_F(datasets, a_declared_word_is_not_missing) {
  EXPECT_EQ(read("@relation r\n@attribute x real\n@attribute k {NA,EU}\n@data\n1,NA\n2,EU\n3,?\n").rows(), 2);
}

TEST_F(datasets, a_large_file_reads_the_same_when_it_is_left_on_the_disk) {
  std::string text;
  for (int row = 0; row < 10'000; ++row)
    text += std::to_string(row % 97) + std::string(1000, ' ') + (row % 2 == 0 ? ",a\n" : ",b\n");
  const tabular::dataset whole = read(text);
  EXPECT_EQ(tabular::read_dataset(tabular::source(folder.path / "t", {}, {}, true)).values, whole.values);
  EXPECT_EQ(whole.values[9999], 9999 % 97);
}

TEST_F(datasets, parts_are_written_as_they_were_typed) {
  using kept = std::vector<std::size_t>;
  const tabular::source csv = file_with("\xef\xbb\xbfTitle\r\na;b;c\r\n1,50; 2 ;\"x;y\"\r\n\r\n03;4;z\r\n5;6;z");
  EXPECT_EQ(with_rows(csv, kept{0, 2}), "\xef\xbb\xbfTitle\r\na;b;c\r\n1,50; 2 ;\"x;y\"\r\n5;6;z");
  EXPECT_EQ(with_columns(csv, kept{1, 2}), "\xef\xbb\xbfTitle\r\nb;c\r\n 2 ;\"x;y\"\r\n4;z\r\n6;z");
  EXPECT_EQ(with_columns(file_with("# x y z\n1 2 3\n4 5 6\n"), kept{1, 2}), "# y z\n2 3\n5 6\n");
  EXPECT_EQ(with_columns(file_with(" 1.0   2\t\"a b\"\n3 4 c\n"), kept{0, 2}), "1.0\t\"a b\"\n3 c\n");
  EXPECT_EQ(with_columns(
                file_with("% c\n@relation r\n@attribute a real\n@attribute b real\n@attribute k {y}\n@data\n1,2,y\n"),
                kept{1, 2}),
            "% c\n@relation r\n@attribute b real\n@attribute k {y}\n@data\n2,y\n");
}

TEST_F(datasets, idx_files_of_any_type_are_tables) {
  folder.write("images", idx_file({3, 1, 2}, "\1\2\3\4\5\xff"));
  folder.write("labels", idx_file({3}, std::string_view("\xff\xfe\0\7\xff\xfe", 6)).replace(2, 1, "\x0b"));
  const tabular::source file(folder.path / "images", folder.path / "labels");
  const tabular::dataset data = tabular::read_dataset(file);
  EXPECT_THAT(data.values, ElementsAre(0, 0, 2, 2, 4, 253));
  EXPECT_THAT(data.columns.label.words, ElementsAre("-2", "7"));
  EXPECT_EQ(with_rows(file, std::vector<std::size_t>{2}), "5,255,-2\n");
  EXPECT_EQ(file_with(idx_file({1}, std::string_view("\x3f\xc0\0\0", 4)).replace(2, 1, "\x0d")).number(0, 0), 1.5);
  folder.write("labels", idx_file({2}, "ab"));
  EXPECT_THAT(
      message_of<std::runtime_error>([&] { return tabular::source(folder.path / "images", folder.path / "labels"); }),
      AllOf(HasSubstr("has 3 rows"), HasSubstr("has 2 labels")));
}

TEST_F(datasets, damaged_files_are_read_whole_or_refused_by_name) {
  const std::array<std::string, 4> seeds{
      shapes, "T\r\na;b;c\r\n1,5;\"x\"\"\";u\r\n2;y;v\r\n3;y;u\r\n", idx_file({3, 2}, "abcdef"),
      "@relation r\n@attribute 'a b' real\n@attribute k {u, 'v w'}\n@data\n1,u\n2,'v w'\n"};
  constexpr std::string_view alphabet = ",;\t |\"'\\\r\n%{}?@.-e019a\xef";
  std::mt19937 random(1);
  int accepted = 0;
  for (std::uint64_t round = 0; round < 20 * effort("YOKE_TEST_SEEDS", 300); ++round) {
    std::string text = seeds[round % seeds.size()];
    for (auto changes = 1 + random() % 4; changes > 0; --changes) {
      const std::size_t at = random() % (text.size() + 1);
      const std::size_t removed = random() % 3;
      text.replace(at, removed, alphabet.substr(random() % alphabet.size(), removed == 2 ? 0 : 1));
    }
    try {
      const tabular::source file = file_with(text);
      const tabular::dataset data = tabular::read_dataset(file);
      EXPECT_EQ(data.values.size(), data.rows() * data.columns.features.size()) << text;
      EXPECT_EQ(data.rows() + data.rows_left_out, file.rows()) << text;
      EXPECT_FALSE(with_columns(file, std::array{data.columns.label.position}).empty()) << text;
      ++accepted;
    } catch (const std::runtime_error& refused) {
      EXPECT_THAT(refused.what(), ::testing::StartsWith(folder.path / "t")) << text;
    }
  }
  EXPECT_GT(accepted, 20);
}

}  // namespace
}  // namespace yoke::testing
