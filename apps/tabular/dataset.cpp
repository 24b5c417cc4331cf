#include "tabular/dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "tabular/columns.hpp"
#include "tabular/numbers.hpp"

namespace tabular {
namespace {

/// Turns one column's cells into floats.
class converter {
 public:
  converter(const source& file, column& own, bool is_label = false) : file_(&file), column_(&own), is_label_(is_label) {
    for (const std::string& word : own.words) codes_.emplace(word, codes_.size());
  }

  [[nodiscard]] std::size_t position() const { return column_->position; }

  float operator()(std::size_t row, double number) {
    if (column_->is_nominal) return code_of(fmt::format("{}", number + 0.0));
    if (std::abs(number) > largest_number)
      refuse(row, fmt::format("{}, and the limit is ±{}.", number, largest_number));
    return static_cast<float>(number - column_->origin);
  }

  float operator()(std::size_t row, const field& cell) {
    const sheet& shape = file_->shape();
    const std::optional<double> number = parse_number(cell.core, shape.form.decimal);
    if (!column_->is_nominal) return number ? (*this)(row, *number) : refuse_word(row, cell);
    const std::string word = cell.text();
    if (!shape.declared.empty()) {
      const std::vector<std::string>& allowed = shape.declared[position()].values;
      if (!allowed.empty() && std::ranges::find(allowed, word) == allowed.end())
        refuse(row, shown(word) + ", which its @attribute does not list.");
    }
    // 1 and 1.0 are one class. Longer numbers are codes, which a double might not tell apart.
    return number && word.size() <= 15 ? (*this)(row, *number) : code_of(word);
  }

 private:
  [[noreturn]] void refuse(std::size_t row, std::string_view what) const {
    throw file_->fault(row, fmt::format("{} has {}", file_->shape().describe(position()), what));
  }

  [[noreturn]] float refuse_word(std::size_t row, const field& cell) const {
    if (is_number(cell.core))
      refuse(row, fmt::format("{}, but the file's decimal mark is '{}'.\nCorrect it, or give --decimal.",
                              shown(cell.core), file_->shape().form.decimal));
    const bool may_be_header = row == 0 && file_->shape().names.empty();
    refuse(row, fmt::format("{} where a number should be.\nCorrect it, write ? for a missing value, or give {}.",
                            shown(cell.core),
                            may_be_header ? "--header if this line is one"
                            : is_label_   ? "another --label"
                                          : "--ignore or --nominal for the column"));
  }

  float code_of(std::string word) {
    const auto [entry, is_new] = codes_.try_emplace(word, codes_.size());
    if (is_new) column_->words.push_back(std::move(word));
    return static_cast<float>(entry->second);
  }

  const source* file_;
  column* column_;
  bool is_label_;
  std::unordered_map<std::string, std::size_t> codes_;
};

void read_rows(const source& file, dataset& into, bool needs_label = true) {
  if (file.rows() > most_rows) throw file.fault(most_rows, fmt::format("the limit is {} rows.", most_rows));
  std::vector<converter> features;
  features.reserve(into.columns.features.size());
  for (column& own : into.columns.features) features.emplace_back(file, own);
  converter label(file, into.columns.label, true);
  into.values.reserve(file.rows() * features.size());
  std::string first_gap;
  const auto add = [&](std::size_t row, const auto& cell_at, const auto& is_absent) {
    const auto lacks = [&](const converter& own) {
      return own.position() == absent || is_absent(own.position(), cell_at(own.position()));
    };
    if (const auto gap = std::ranges::find_if(features, lacks);
        gap != features.end() || (needs_label && lacks(label))) {
      if (into.rows_left_out++ == 0)
        first_gap = file.fault(row, file.shape().describe((gap != features.end() ? *gap : label).position())).what();
      return;
    }
    for (converter& own : features) into.values.push_back(own(row, cell_at(own.position())));
    into.labels.push_back(lacks(label) ? NAN : label(row, cell_at(label.position())));
    into.source_rows.push_back(row);
  };
  for (std::size_t row = 0; row < file.rows() && !file.is_text(); ++row)
    add(
        row, [&](std::size_t k) { return file.number(row, k); },
        [](std::size_t /*column*/, double cell) { return std::isnan(cell); });
  const auto is_gap = [&declared = file.shape().declared](std::size_t column, const field& cell) {
    return is_missing(cell.core) &&
           (declared.empty() || cell.core == "?" || std::ranges::count(declared[column].values, cell.core) == 0);
  };
  file.shape().for_each_row([&](std::size_t row, const std::vector<field>& fields) {
    add(row, [&](std::size_t k) { return fields[k]; }, is_gap);
  });
  if (into.rows() == 0 && needs_label)
    throw std::runtime_error(first_gap +
                             " lacks a value, and every row lacks one.\nLeave such columns out with --ignore.");
  if (into.rows_left_out == 0) return;
  into.notices.push_back(fmt::format("{} lacks a value. {} of {} rows have missing values, and are left out.",
                                     first_gap, into.rows_left_out, file.rows()));
}

/// Names that hardly repeat, or whole numbers that never do and either keep rising or leave no gap.
bool looks_like_id(const dataset& data, std::size_t feature) {
  constexpr std::size_t enough_rows = 10;
  const column& own = data.columns.features[feature];
  if (equal_but_for_case(own.name, "id")) return true;
  if (data.rows() < enough_rows) return false;
  if (own.is_nominal) return 2 * own.words.size() > data.rows();
  std::vector<float> values;
  for (std::size_t row = 0; row < data.rows(); ++row) {
    const float value = data.values[row * data.columns.features.size() + feature];
    const bool repeats_early = row < 1000 && std::ranges::find(values, value) != values.end();
    if (value != std::floor(value) || repeats_early) return false;
    values.push_back(value);
  }
  const bool rises = std::ranges::is_sorted(values);
  std::ranges::sort(values);
  return std::ranges::adjacent_find(values) == values.end() &&
         (rises || values.back() - values.front() < static_cast<float>(data.rows() + data.rows_left_out));
}

void warn_of_ids(const sheet& shape, dataset& data) {
  for (std::size_t k = 0; k < data.columns.features.size(); ++k) {
    if (!looks_like_id(data, k)) continue;
    const std::size_t position = data.columns.features[k].position;
    data.notices.push_back(fmt::format(
        "warning: {}: {} looks like a row id, which may give the label away. Leave it out with --ignore {}.",
        shape.name, shape.describe(position), position + 1));
  }
}

void check_label(const source& file, dataset& data) {
  const column& label = data.columns.label;
  const auto about = [&](std::size_t row, const std::string& cause) {
    return file.fault(data.source_rows[row],
                      fmt::format("{} is the label, and {}", file.shape().describe(label.position), cause));
  };
  if (data.rows() == 1) throw file.fault(data.source_rows[0], "this is the only row of data.");
  if (std::ranges::adjacent_find(data.labels, std::not_equal_to()) == data.labels.end())
    throw about(0, fmt::format("has only one {}.\nGive another --label.",
                               label.is_nominal ? "class, " + shown(label.words[0]) : "value"));
  if (!label.is_nominal) return;

  std::vector<std::size_t> members(label.words.size());
  for (const float code : data.labels) ++members[static_cast<std::size_t>(code)];
  const auto is_fraction = [](const std::string& word) {
    return std::fmod(parse_number(word, '.').value_or(0), 1) != 0;
  };
  const auto alone =
      std::ranges::find_if(data.labels, [&](float code) { return members[static_cast<std::size_t>(code)] == 1; });
  const auto warn = [&](std::size_t row, const std::string& cause) {
    data.notices.push_back(fmt::format("warning: {}", about(row, cause).what()));
  };
  constexpr std::size_t many_classes = 10;
  if (members.size() > many_classes &&
      (4 * members.size() > data.rows() || std::ranges::any_of(label.words, is_fraction))) {
    warn(0,
         fmt::format("has {} classes in {} rows. Check --label, or give --regression.", members.size(), data.rows()));
  } else if (alone != data.labels.end()) {
    warn(static_cast<std::size_t>(alone - data.labels.begin()),
         fmt::format(
             "no other row has the class {}.{}", shown(label.words[static_cast<std::size_t>(*alone)]),
             alone == data.labels.begin() && file.shape().names.empty() ? " Give --header if this line is one." : ""));
  }
}

dataset read_like(const source& file, schema like, bool needs_label) {
  const std::size_t known_classes = like.label.words.size();
  place_columns(like, file.shape(), needs_label);
  dataset result{.name = file.shape().name, .columns = std::move(like), .notices = file.shape().notices};
  read_rows(file, result, needs_label);
  if (const auto& classes = result.columns.label.words; classes.size() > known_classes) {
    result.notices.push_back(fmt::format("warning: {} has classes that the training table lacks ({}), such as {}.",
                                         result.name, classes.size() - known_classes, shown(classes[known_classes])));
  }
  return result;
}

}  // namespace

dataset read_dataset(const source& file, const column_choice& choice) {
  std::vector<std::string> notices = file.shape().notices;
  dataset result{file.shape().name, find_schema(file, choice, notices)};
  result.notices = std::move(notices);
  read_rows(file, result);
  check_label(file, result);
  warn_of_ids(file.shape(), result);
  return result;
}

dataset read_dataset(const source& file, schema like) { return read_like(file, std::move(like), true); }

dataset read_unlabelled(const source& file, schema like) { return read_like(file, std::move(like), false); }

}  // namespace tabular
