#include "command/parsing.hpp"

namespace command {

void add_table_options(CLI::App& to, table_input& input) {
  const auto add_choice = [&](const char* name, const char* description, std::optional<char>& value,
                              const std::map<std::string, char>& choices) {
    to.add_option_function<std::string>(
          name, [&value, choices](const std::string& word) { value = choices.at(word); }, description)
        ->check(CLI::IsMember(choices))
        ->group("Table");
  };
  to.add_option("DATA", input.data, "A table: CSV, TSV, ARFF or IDX, with or without gzip")->required();
  CLI::Option* test = to.add_option("--test", input.test, "Measure the accuracy on this table");
  for (CLI::Option* option : {
           to.add_option("--label", input.columns.label,
                         "The column to predict: a name, or a number from 1. By default the last"),
           to.add_option("--ignore", input.columns.ignored, "Columns to leave out, such as 1,4-6,name")
               ->delimiter(',')
               ->allow_extra_args(false),
           to.add_option("--nominal", input.columns.nominal, "Columns whose numbers are only names")
               ->delimiter(',')
               ->allow_extra_args(false),
           to.add_flag("--regression", input.columns.regression, "The label is a quantity, not a class"),
           to.add_option("--labels", input.labels, "The IDX file with the labels of DATA"),
           to.add_option("--test-labels", input.test_labels, "The same for --test")->needs(test),
           to.add_flag_callback(
               "--header", [&] { input.hints.has_header = true; }, "The first row has the columns' names"),
           to.add_flag_callback(
                 "--no-header", [&] { input.hints.has_header = false; }, "The first row is data")
               ->excludes("--header"),
       }) {
    option->group("Table");
  }
  add_choice("--separator", "Where the guess is wrong", input.hints.separator,
             {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"spaces", tabular::blanks}});
  add_choice("--decimal", "The decimal mark, where it is in doubt", input.hints.decimal,
             {{"point", '.'}, {"comma", ','}});
}

}  // namespace command
