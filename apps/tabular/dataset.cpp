#include "tabular/dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tabular/columns.hpp"
#include "tabular/converter.hpp"
#include "tabular/row_ids.hpp"

namespace tabular {
namespace {

/// Adds a file's rows to a data set, and counts those that have gaps.
class row_reader {
 public:
  row_reader(const source& file, dataset& into, bool needs_label)
      : file_(file), into_(into), needs_label_(needs_label), label_(file, into.columns.label, true) {
    features_.reserve(into.columns.features.size());
    for (column& own : into.columns.features) features_.emplace_back(file, own);
    gaps_.resize(features_.size());
  }

  /// Throws if gaps leave fewer rows than `least_rows`.
  void read_all(std::size_t least_rows) {
    if (file_.rows() > most_rows) throw file_.fault(most_rows, fmt::format("the limit is {} rows.", most_rows));
    into_.values.reserve(file_.rows() * features_.size());
    for (std::size_t row = 0; row < file_.rows() && !file_.is_text(); ++row)
      add(row, [&](std::size_t k) { return file_.number(row, k); });
    file_.shape().for_each_row([&](std::size_t row, const std::vector<field>& fields) {
      add(row, [&](std::size_t k) -> const field& { return fields[k]; });
    });
    if (into_.rows() < least_rows && into_.rows_left_out > 0)
      throw std::runtime_error(
          fmt::format("{} lacks a value. {} of {} rows are left out for missing values, and too few remain.\n{}",
                      first_left_out_, into_.rows_left_out, file_.rows(),
                      drops_gaps() ? "Give --missing keep, or leave such columns out with --ignore."
                                   : "Check --label and --missing-words."));
    add_notices();
  }

 private:
  [[nodiscard]] bool drops_gaps() const { return file_.shape().rules.drops_rows_with_gaps; }

  template <class CellAt>
  void add(std::size_t row, const CellAt& cell_at) {
    const auto place_of = [&](const converter& own) {
      return std::string(file_.fault(row, file_.shape().describe(own.position())).what());
    };
    std::size_t gaps = 0;
    const converter* first_gap = nullptr;
    for (std::size_t k = 0; k < features_.size(); ++k) {
      gaps_[k] = features_[k].is_gap(cell_at(features_[k].position())) ? 1 : 0;
      if (gaps_[k] != 0 && gaps++ == 0) first_gap = &features_[k];
    }
    const bool lacks_label = label_.position() == absent || label_.is_gap(cell_at(label_.position()));
    if ((gaps > 0 && drops_gaps()) || (lacks_label && (needs_label_ || gaps == features_.size()))) {
      if (into_.rows_left_out++ == 0) first_left_out_ = place_of(lacks_label && needs_label_ ? label_ : *first_gap);
      return;
    }
    if (gaps > 0 && rows_with_gaps_++ == 0) first_with_gap_ = place_of(*first_gap);
    for (std::size_t k = 0; converter & own : features_)
      into_.values.push_back(gaps_[k++] != 0 ? own.gap() : own(row, cell_at(own.position())));
    into_.labels.push_back(lacks_label ? NAN : label_(row, cell_at(label_.position())));
    into_.source_rows.push_back(row);
  }

  void add_notices() {
    std::vector<std::string>& notices = into_.notices;
    if (rows_with_gaps_ > 0)
      notices.push_back(
          fmt::format("{} lacks a value. {} of {} rows have gaps, and are kept. Give --missing drop to leave them out.",
                      first_with_gap_, rows_with_gaps_, file_.rows()));
    if (into_.rows_left_out > 0)
      notices.push_back(fmt::format(
          "{} lacks a value. {} of {} rows are left out for that. --missing-words says which words mean missing.",
          first_left_out_, into_.rows_left_out, file_.rows()));
    label_.tell_of_merged_words(notices);
    for (const converter& own : features_) own.tell_of_merged_words(notices);
  }

  const source& file_;
  dataset& into_;
  bool needs_label_;
  converter label_;
  std::vector<converter> features_;
  std::vector<char> gaps_;  ///< In the present row.
  std::size_t rows_with_gaps_ = 0;
  std::string first_with_gap_;
  std::string first_left_out_;
};

/// `is_named_nominal` if the user has said that the label's numbers are classes.
void check_label(const source& file, dataset& data, bool is_named_nominal) {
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
    const std::optional<value> read = parse_any_value(word);
    return read && (std::fmod(read->number, 1) != 0 || read->kind == value_kind::money);
  };
  const auto alone =
      std::ranges::find_if(data.labels, [&](float code) { return members[static_cast<std::size_t>(code)] == 1; });
  const auto warn = [&](std::size_t row, const std::string& cause) {
    data.notices.push_back(fmt::format("warning: {}", about(row, cause).what()));
  };
  constexpr std::size_t many_classes = 10;
  const sheet& shape = file.shape();
  const bool has_fractions = std::ranges::any_of(label.words, is_fraction);
  if (members.size() > many_classes && (4 * members.size() > data.rows() || has_fractions) && !is_named_nominal) {
    const std::string count = fmt::format("has {} classes in {} rows.", members.size(), data.rows());
    if (has_fractions || (shape.form.is_arff && shape.declared[label.position].holds == declaration::numbers))
      throw about(
          0, fmt::format(
                 "{}\nGive --regression if it is a quantity, --nominal {} if they are classes, or another --label.",
                 count, label.position + 1));
    warn(0, count + " Check --label, or give --regression.");
  } else if (alone != data.labels.end()) {
    warn(static_cast<std::size_t>(alone - data.labels.begin()),
         fmt::format(
             "no other row has the class {}.{}", shown(label.words[static_cast<std::size_t>(*alone)]),
             alone == data.labels.begin() && file.shape().names.empty() ? " Give --header if this line is one." : ""));
  }
}

/// Counts, for each feature, the cells whose word is not among the first `known` ones.
void tell_of_new_words(const sheet& shape, const indices& known, dataset& data) {
  for (std::size_t k = 0; k < known.size(); ++k) {
    const column& own = data.columns.features[k];
    std::size_t cells = 0;
    const std::string* first = nullptr;
    for (std::size_t row = 0; row < data.rows() && own.words.size() > known[k]; ++row) {
      const auto code = static_cast<std::size_t>(data.values[row * known.size() + k]);
      if (code >= known[k] && own.words[code] != gap_word && cells++ == 0) first = &own.words[code];
    }
    if (first != nullptr)
      data.notices.push_back(
          fmt::format("warning: {}: in {} of {} rows, {} has a word that training never saw, such as {}.", data.name,
                      cells, data.rows(), shape.describe(own.position), shown(*first)));
  }
}

dataset read_like(const source& file, schema like, bool needs_label) {
  const std::size_t known_classes = like.label.words.size();
  indices known_words;
  for (const column& feature : like.features) known_words.push_back(feature.words.size());
  place_columns(like, file.shape(), needs_label);
  dataset result{.name = file.shape().name, .columns = std::move(like), .notices = file.shape().notices};
  row_reader(file, result, needs_label).read_all(needs_label ? 1 : 0);
  tell_of_new_words(file.shape(), known_words, result);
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
  row_reader(file, result, true).read_all(2);
  std::set<std::size_t> kept = positions_of(file.shape(), choice.nominal);
  check_label(file, result, kept.contains(result.columns.label.position));
  kept.merge(positions_of(file.shape(), choice.kept));
  leave_out_row_ids(file.shape(), kept, result);
  return result;
}

dataset read_dataset(const source& file, schema like) { return read_like(file, std::move(like), true); }

dataset read_unlabelled(const source& file, schema like) { return read_like(file, std::move(like), false); }

}  // namespace tabular
