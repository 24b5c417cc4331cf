// Delimited text, ARFF, KEEL and IDX. An input is a line of flags, a table, a form feed, and a table of test rows.

#include <cmath>

#include "fuzzing.hpp"
#include "tabular/dataset.hpp"
#include "tabular/excerpt.hpp"

namespace fuzzing {
namespace {

void check(const tabular::dataset& data) {
  const std::vector<tabular::column>& features = data.columns.features;
  require(data.values.size() == data.rows() * features.size(), "each row has each feature");
  for (std::size_t k = 0; k < data.values.size(); ++k) {
    const tabular::column& own = features[k % features.size()];
    const float value = data.values[k];
    require(own.is_nominal ? value < static_cast<float>(own.words.size()) : !std::isinf(value), "a value is in range");
  }
}

/// As `yoke knn` writes a selection.
void write_excerpts(const tabular::source& file, const tabular::dataset& data) {
  const tabular::indices columns = [&] {
    const std::set kept{data.columns.features.back().position, data.columns.label.position};
    return tabular::indices(kept.begin(), kept.end());
  }();
  tabular::with_rows(file, data.source_rows);
  tabular::with_columns(file, columns);
  tabular::as_delimited(file, data.source_rows, columns);
}

}  // namespace

void try_input(std::string_view input) {
  const std::string_view flags = take_until(input, '\n');
  const auto has = [&](char letter) { return flags.find(letter) != std::string_view::npos; };
  const std::string_view training = take_until(input, '\f');
  const tabular::hints given = hints_from(flags);
  tabular::column_choice choice{.label = has('1') ? "1" : "", .regression = has('r')};
  if (has('i')) choice.ignored = {"2"};
  if (has('o')) choice.nominal = {"1-2"};
  allowing_refusal([&] {
    const tabular::source file(file_with(training), has('l') ? file_with(input, "labels") : "", given);
    const tabular::dataset data = tabular::read_dataset(file, choice);
    check(data);
    write_excerpts(file, data);
    const tabular::source test("test", std::string(input), data.columns.informing(given), std::in_place);
    check(has('u') ? tabular::read_unlabelled(test, data.columns) : tabular::read_dataset(test, data.columns));
  });
}

}  // namespace fuzzing
