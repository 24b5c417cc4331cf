#include "support/support.hpp"
#include "tabular/dataset.hpp"
#include "tabular/excerpt.hpp"

namespace yoke::testing {
namespace {

tabular::source arff_with(const std::string& text) { return {"t", "@relation r\n" + text, {}, std::in_place}; }

std::string refusal_of_arff(const std::string& text) {
  return message_of<std::runtime_error>([&] { return tabular::read_dataset(arff_with(text)); });
}

constexpr const char* three_attributes = "@attribute a real\n@attribute b real\n@attribute k {p, 'q, r'}\n@data\n";

TEST(arff_files, a_sparse_row_has_zeros_and_first_words_where_it_is_silent) {
  const tabular::source file = arff_with(std::string(three_attributes) + "{1 2, 2 'q, r'}\n{0 3}\n{}\n4,5,p\n  ");
  const tabular::dataset data = tabular::read_dataset(file);
  EXPECT_THAT(data.values, ElementsAre(0, 2, 3, 0, 0, 0, 4, 5));
  EXPECT_THAT(data.labels, ElementsAre(0, 1, 1, 1));
  const tabular::indices kept{1, 2};
  EXPECT_THAT(with_columns(file, kept), ::testing::EndsWith("@data\n{0 2, 1 'q, r'}\n{}\n{}\n5,p\n"));
  EXPECT_EQ(as_delimited(file, tabular::indices{0, 1}, kept), "b,k\n2,\"q, r\"\n0,p\n");
  EXPECT_THAT(refusal_of_arff(std::string(three_attributes) + "{3 1}\n"), HasSubstr("t:6: the sparse row has \"3\""));
}

TEST(arff_files, weights_are_refused_by_name) {
  for (const char* row : {"1,2,p,{2}\n", "{0 1}, {0.5}\n", "1 2 p {2}\n"})
    EXPECT_THAT(refusal_of_arff(std::string(three_attributes) + row), HasSubstr("has a weight")) << row;
}

TEST(arff_files, declared_words_stay_apart_however_alike) {
  const tabular::dataset data = tabular::read_dataset(
      arff_with("@attribute a real\n@attribute k {' p',\n p, P}\n@data\n1,' p'\n2,p\n3,P\n4,'p'\n"));
  EXPECT_THAT(data.labels, ElementsAre(0, 1, 2, 1));
}

TEST(arff_files, dates_are_numbers_in_the_declared_order) {
  EXPECT_THAT(tabular::read_dataset(
                  arff_with("@attribute d date 'dd/MM/yyyy'\n@attribute k {p q}\n@data\n01/02/2024 p\n03/02/2024 q\n"))
                  .values,
              ElementsAre(0, 2));
}

TEST(arff_files, keel_names_the_label_and_the_features) {
  const tabular::source file = arff_with(
      "@attribute k {p, n}\n@attribute a real[0.0,9.0]\n@attribute b integer [0, 9]\n@attribute c real\n"
      "@inputs a, b\n@outputs k\n@data\np, 0, <null>, 7\nn, 2, 0, 8\n");
  const tabular::dataset data = tabular::read_dataset(file);
  EXPECT_THAT(data.values, ElementsAre(0, ::testing::IsNan(), 2, 0));
  EXPECT_EQ(data.columns.label.name, "k");
  EXPECT_THAT(with_columns(file, tabular::indices{0, 1}),
              ::testing::EndsWith("\n@inputs a\n@outputs k\n@data\np, 0\nn, 2\n"));
}

}  // namespace
}  // namespace yoke::testing
