#include "tabular/row_ids.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tabular/numbers.hpp"

namespace tabular {
namespace {

/// With fewer rows, any column may happen not to repeat.
constexpr std::size_t enough_rows = 10;

/// In lower case. `PassengerId` and `passenger_id` have two each.
std::vector<std::string> words_in(std::string_view name) {
  const auto is_small = [](char c) { return (c >= 'a' && c <= 'z') || static_cast<unsigned char>(c) > 127; };
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  std::vector<std::string> words;
  for (char before = ' '; const char c : name) {
    const bool goes_on = is_small(before) ? !is_capital(c) : is_capital(before) && c != '#';
    if (is_small(c) || is_capital(c) || c == '#') {
      if (!goes_on || words.empty()) words.emplace_back();
      words.back() += in_lower_case({&c, 1});
    }
    before = c;
  }
  return words;
}

template <std::size_t Count>
bool is_among(const std::string& word, const std::array<const char*, Count>& choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool says_id(const std::vector<std::string>& name) {
  constexpr std::array anywhere{"id", "uid", "uuid", "guid", "rowid", "unnamed", "#"};
  constexpr std::array alone{"index", "idx", "key", "row", "rownames", "rownum", "no", "nr"};
  return std::ranges::any_of(name, [&](const std::string& word) { return is_among(word, anywhere); }) ||
         (name.size() == 1 && is_among(name[0], alone));
}

/// Such a name may be a quantity's too, as in `heat index` or `number`.
bool may_say_id(const std::vector<std::string>& name) {
  constexpr std::array last{"index", "idx",    "key", "row",     "no",      "nr",       "num",    "number", "code",
                            "case",  "sample", "obs", "subject", "patient", "customer", "record", "serial", "instance"};
  return name.empty() || is_among(name.back(), last) || name.back().ends_with("id");
}

struct pattern {
  bool is_whole = false;     ///< Words, or whole numbers.
  std::size_t distinct = 0;  ///< If it is whole.
  bool is_a_run = false;     ///< Plain numbers that never repeat, and leave no gap.
  double least = 0;
};

pattern pattern_of(const dataset& data, std::size_t feature, bool counts_repeats) {
  const column& own = data.columns.features[feature];
  if (own.is_nominal) return {true, own.words.size()};
  std::vector<float> values;
  for (std::size_t row = 0; row < data.rows(); ++row) {
    const float value = data.values[row * data.columns.features.size() + feature];
    if (std::isnan(value)) continue;
    const bool repeats_early = !counts_repeats && row < 1000 && std::ranges::find(values, value) != values.end();
    if (value != std::floor(value) || repeats_early) return {};
    values.push_back(value);
  }
  if (values.empty() || own.origin != std::floor(own.origin)) return {};
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  const bool is_a_run = !own.has_dates && values.size() == data.rows() && data.rows() >= enough_rows &&
                        values.back() - values.front() < static_cast<float>(data.rows() + data.rows_left_out);
  return {true, values.size(), is_a_run, own.origin + values.front()};
}

bool is_row_id(const sheet& shape, const dataset& data, std::size_t feature) {
  const column& own = data.columns.features[feature];
  const std::vector<std::string> name = words_in(own.name);
  const bool is_index = own.position == 0 && !shape.names.empty() && (own.name.empty() || own.name == "Unnamed: 0");
  const pattern found = pattern_of(data, feature, is_index || says_id(name));
  const bool hardly_repeats = 2 * found.distinct > data.rows();
  if (is_index) return own.is_nominal ? hardly_repeats : found.is_whole;
  if (says_id(name)) return hardly_repeats;
  if (own.is_nominal) return data.rows() >= enough_rows && found.distinct == data.rows();
  if (!found.is_a_run || data.columns.features.size() == 1) return false;
  const bool counts_rows = found.least <= 1 + static_cast<double>(data.rows_left_out) && found.least >= 0;
  // Ages and years leave no gap either.
  const bool may_be_quantity = found.least < 1000 || (found.least > 1500 && found.least < 2100);
  if (may_say_id(name)) return counts_rows || !name.empty() || !may_be_quantity;
  if (!counts_rows) return false;
  throw std::runtime_error(fmt::format(
      "{0}: {1} numbers the rows, so it may be a row id, which would give the label away.\nGive --ignore {2} if it is "
      "one, or --keep {2} if it is a feature.",
      shape.name, shape.describe(own.position), own.position + 1));
}

}  // namespace

void leave_out_row_ids(const sheet& shape, const std::set<std::size_t>& kept, dataset& data) {
  std::vector<column>& features = data.columns.features;
  indices staying;
  for (std::size_t k = 0; k < features.size(); ++k) {
    const std::size_t position = features[k].position;
    if (kept.contains(position) || !is_row_id(shape, data, k)) {
      staying.push_back(k);
      continue;
    }
    data.notices.push_back(fmt::format("{}: {} is a row id, and is left out. Give --keep {} to learn from it.",
                                       shape.name, shape.describe(position), position + 1));
  }
  if (staying.size() == features.size()) return;
  if (staying.empty()) throw std::runtime_error(data.notices.back() + "\nThere is no other column to learn from.");
  std::size_t filled = 0;
  for (std::size_t row = 0; row < data.rows(); ++row) {
    for (const std::size_t k : staying) data.values[filled++] = data.values[row * features.size() + k];
  }
  data.values.resize(filled);
  std::vector<column> rest;
  for (const std::size_t k : staying) rest.push_back(std::move(features[k]));
  features = std::move(rest);
}

}  // namespace tabular
