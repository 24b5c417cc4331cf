#include "command/parsing.hpp"

namespace command {

void add_hint_options(CLI::App& to, tabular::hints& hints) {
  using marks = std::map<std::string, char>;
  for (CLI::Option* option : {
           to.add_flag_callback(
               "--header", [&] { hints.has_header = true; }, "The first row has the columns' names"),
           to.add_flag_callback(
                 "--no-header", [&] { hints.has_header = false; }, "The first row is data")
               ->excludes("--header"),
           add_choice(
               to, "--separator", "Where the guess is wrong", hints.separator,
               marks{{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"spaces", tabular::blanks}}),
           add_choice(to, "--decimal", "The decimal mark, where it is in doubt", hints.decimal,
                      marks{{"point", '.'}, {"comma", ','}}),
           add_choice(to, "--dates", "The order in a date such as 03/01/24, where it is in doubt", hints.dates,
                      std::map<std::string, tabular::date_order>{{"day-first", tabular::date_order::day_first},
                                                                 {"month-first", tabular::date_order::month_first},
                                                                 {"year-first", tabular::date_order::year_first}}),
           to.add_option("--encoding", hints.encoding,
                         "Such as windows-1252, for text that is not UTF-8 and has no byte order mark"),
       }) {
    option->group("Table");
  }
}

void add_file_options(CLI::App& to, table_input& input) {
  to.add_option("DATA", input.data, "A table: CSV, TSV, ARFF, KEEL or IDX, with or without gzip; .xlsx or .ods")
      ->required();
  tabular::word_rules& rules = input.hints.rules;
  for (CLI::Option* option : {
           to.add_option("--labels", input.labels, "The IDX file with the labels of DATA"),
           to.add_option("--sheet", input.sheet, "Of a workbook: a name, or a number from 1. By default the first"),
           add_choice(to, "--missing", "What to do with rows that lack a feature. By default keep",
                      rules.drops_rows_with_gaps, std::map<std::string, bool>{{"keep", false}, {"drop", true}}),
           to.add_option_function<std::vector<std::string>>(
                 "--missing-words", [&](const std::vector<std::string>& words) { rules.missing = words; },
                 "The words that mean missing, in place of ?,NA,N/A,NaN,null and the like. An empty field always does")
               ->delimiter(',')
               ->allow_extra_args(false),
           to.add_flag("--match-case", rules.minds_case, "Red and red are two words"),
       }) {
    option->group("Table");
  }
  add_hint_options(to, input.hints);
}

void add_table_options(CLI::App& to, table_input& input) {
  const auto add_list = [&](const char* name, std::vector<std::string>& columns, const char* description) {
    return to.add_option(name, columns, description)->delimiter(',')->allow_extra_args(false);
  };
  CLI::Option* test = to.add_option("--test", input.test, "Measure the accuracy on this table");
  for (CLI::Option* option : {
           to.add_option("--label", input.columns.label,
                         "The column to predict: a name, or a number from 1. By default the last"),
           add_list("--ignore", input.columns.ignored, "Columns to leave out, such as 1,4-6,name"),
           add_list("--keep", input.columns.kept, "Columns to learn from, even if they look like row ids"),
           add_list("--nominal", input.columns.nominal, "Columns whose numbers are only names"),
           to.add_flag("--regression", input.columns.regression, "The label is a quantity, not a class"),
           to.add_option("--test-labels", input.test_labels, "The IDX file with the labels of --test")->needs(test),
           to.add_option("--test-sheet", input.test_sheet, "The sheet of --test, if that is a workbook")->needs(test),
       }) {
    option->group("Table");
  }
  add_file_options(to, input);
}

}  // namespace command
