#include "command/table_input.hpp"

#include <fmt/format.h>

#include <array>
#include <yoke/machine.hpp>
#include <yoke/profile.hpp>

#include "calc/workbook.hpp"
#include "files/output.hpp"

namespace command {
namespace {

void require_labels(const tabular::source& file, const std::filesystem::path& labels, const table_input& input,
                    const char* flag) {
  if (!file.is_text() && labels.empty() && input.columns.label.empty())
    throw std::runtime_error(
        fmt::format("{} is an IDX file.\nName the file of its labels with {}.", file.shape().name, flag));
}

}  // namespace

void table_input::require_writable(const std::filesystem::path& output, const std::filesystem::path& other) const {
  if (yoke::this_rank() == 0) files::require_writable(output, std::array{data, labels, test, test_labels, other});
}

tabular::source open_table(const std::filesystem::path& path, const std::filesystem::path& labels,
                           const std::optional<std::string>& sheet, tabular::hints hints, bool is_brief) {
  if (labels.empty() && calc::is_workbook(files::mapping(path).bytes())) {
    hints.separator = ',';
    hints.decimal = '.';
    hints.encoding = "UTF-8";
    return {path.string(), calc::sheet_as_csv(path, sheet), hints, std::in_place};
  }
  if (sheet) throw std::runtime_error(path.string() + " is not a workbook, so it has no sheet to choose.");
  return tabular::source(path, labels, hints, is_brief);
}

void print_notices(const tabular::dataset& data) {
  for (const std::string& notice : data.notices) fmt::print(stderr, "yoke: {}\n", notice);
}

tables::tables(const table_input& input, bool is_brief)
    : file(open_table(input.data, input.labels, input.sheet, input.hints, is_brief)) {
  const yoke::scoped_timer timer("read tables");
  require_labels(file, input.labels, input, "--labels");
  data = tabular::read_dataset(file, input.columns);
  print_notices(data);
  if (input.test.empty()) return;
  const tabular::source test_file =
      open_table(input.test, input.test_labels, input.test_sheet, data.columns.informing(input.hints), true);
  require_labels(test_file, input.test_labels, input, "--test-labels");
  test = tabular::read_dataset(test_file, data.columns);
  print_notices(*test);
}

}  // namespace command
