#include "tabular/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "tabular/numbers.hpp"
#include "tabular/words.hpp"

namespace tabular {
namespace {

std::optional<std::size_t> position_from(std::string_view digits, std::size_t width) {
  std::size_t number = 0;

  if (std::from_chars(digits.begin(), digits.end(), number).ptr != digits.end() || number < 1 || number > width)
    return std::nullopt;
  return number - 1;
}

std::optional<std::size_t> position_named(const sheet& in, const std::string& name) {
  const std::string key = folded(name);
  auto found = std::ranges::find(in.names, name);
  if (found == in.names.end())
    found = std::ranges::find_if(in.names, [&](const std::string& own) { return folded(own) == key; });
  if (found == in.names.end()) return std::nullopt;
  if (std::ranges::count(in.names, *found) > 1)
    throw std::runtime_error(fmt::format("{} has several columns named {}.\nGive its number.", in.name, shown(name)));
  return found - in.names.begin();
}

/// A number wins over a name, so that every column can be chosen.
std::size_t position_of(const sheet& in, const std::string& given) {
  if (const auto position = position_from(given, in.width)) return *position;
  if (const auto position = position_named(in, given)) return *position;
  std::string names;
  for (std::size_t k = 0; k < std::min<std::size_t>(in.names.size(), 12); ++k)
    names += (k == 0 ? ", named " : ", ") + shown(in.names[k]);
  throw std::runtime_error(
      fmt::format("{} has no column {}.\nIts columns are 1 to {}{}.", in.name, shown(given), in.width,
                  in.names.empty() ? ", with no header" : names + (in.width > 12 ? " and so on" : "")));
}

struct census {
  std::size_t numbers = 0;
  std::size_t words = 0;
  std::size_t words_with_digits = 0;
  std::size_t booleans = 0;       ///< Among the numbers.
  std::size_t dates = 0;          ///< Likewise.
  std::size_t abbreviations = 0;  ///< Among the words: those of several capitals, such as EU.
  std::size_t gaps_as_na = 0;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  void add(double number) {
    ++numbers;
    least = std::min(least, number);
    most = std::max(most, number);
  }
  void add(std::string_view text, notation how) {
    if (const std::optional<value> read = parse_value(text, how)) {
      add(read->number);
      booleans += read->kind == value_kind::boolean ? 1U : 0U;
      dates += read->kind == value_kind::date || read->kind == value_kind::date_time ? 1U : 0U;
      return;
    }
    const bool has_digits = text.find_first_of("0123456789") != std::string_view::npos;
    // In the wrong notation it is still a number, and is refused later.
    ++(has_digits && is_value(text) ? numbers : words);
    words_with_digits += has_digits ? 1U : 0U;
    abbreviations +=
        text.size() > 1 && std::ranges::all_of(text, [](char c) { return c >= 'A' && c <= 'Z'; }) ? 1U : 0U;
  }
  /// TRUE and FALSE are words among words.
  [[nodiscard]] bool is_numeric() const { return words == 0 || numbers - booleans >= words; }
  [[nodiscard]] double origin() const { return std::isfinite(most - least) ? std::clamp(0.0, least, most) : 0; }
  [[nodiscard]] bool is_empty() const { return numbers + words == 0; }
};

std::vector<census> take_census(const source& file) {
  const sheet& shape = file.shape();
  std::vector<census> counts(shape.width);
  for (std::size_t row = 0; row < file.rows() && !file.is_text(); ++row) {
    for (std::size_t k = 0; k < shape.width; ++k) {
      if (const double number = file.number(row, k); !std::isnan(number)) counts[k].add(number);
    }
  }
  std::vector<notation> notations;
  notations.reserve(shape.width);
  for (std::size_t k = 0; k < shape.width; ++k) notations.push_back(shape.spelling.of(k));
  shape.for_each_row([&](std::size_t /*row*/, const std::vector<field>& fields) {
    for (std::size_t k = 0; k < shape.width; ++k) {
      if (!shape.is_gap(k, fields[k])) {
        counts[k].add(fields[k].core, notations[k]);
      } else if (fields[k].core == "NA") {
        ++counts[k].gaps_as_na;
      }
    }
  });
  return counts;
}

/// Among classes such as EU and APAC, NA may be one more, unless the file has it for missing numbers.
void require_certain_gaps(const sheet& shape, const std::vector<census>& counts, std::size_t label) {
  const census& own = counts[label];
  if (shape.rules.missing || own.gaps_as_na == 0 || 2 * own.abbreviations <= own.words + own.numbers ||
      std::ranges::any_of(counts, [](const census& any) { return any.gaps_as_na > 0 && any.is_numeric(); }))
    return;
  throw std::runtime_error(fmt::format(
      "{}: {} has NA, which may be a class or a missing value.\nGive --missing-words '?' if it is a class, or "
      "--missing-words NA if it is missing.",
      shape.name, shape.describe(label)));
}

/// Those that are to be ignored, and that KEEL does not name as inputs.
std::set<std::size_t> unused_columns(const sheet& shape, const column_choice& choice, std::size_t label) {
  std::set<std::size_t> unused = positions_of(shape, choice.ignored);
  if (!shape.inputs) return unused;
  std::set<std::size_t> used = positions_of(shape, choice.kept);
  used.insert(shape.inputs->positions.begin(), shape.inputs->positions.end());
  for (std::size_t k = 0; k < shape.width; ++k) {
    if (k != label && !used.contains(k)) unused.insert(k);
  }
  return unused;
}

}  // namespace

std::set<std::size_t> positions_of(const sheet& in, const std::vector<std::string>& given) {
  std::set<std::size_t> positions;
  for (const std::string& one : given) {
    const std::size_t dash = one.find('-');
    const auto first = position_from(one.substr(0, dash), in.width);
    const auto last = position_from(one.substr(dash + 1), in.width);
    if (!first || !last || *last < *first) {
      positions.insert(position_of(in, one));
    } else {
      for (std::size_t k = *first; k <= *last; ++k) positions.insert(k);
    }
  }
  return positions;
}

schema find_schema(const source& file, const column_choice& choice, std::vector<std::string>& notices) {
  const sheet& shape = file.shape();
  const std::set<std::size_t> nominal = positions_of(shape, choice.nominal);
  const bool has_output = shape.outputs && !shape.outputs->positions.empty();
  std::size_t label = !choice.label.empty() ? position_of(shape, choice.label)
                      : has_output          ? shape.outputs->positions.back()
                                            : shape.width - 1;
  const std::set<std::size_t> ignored = unused_columns(shape, choice, label);
  const std::vector<census> counts = take_census(file);
  while (choice.label.empty() && label > 0 && (ignored.contains(label) || counts[label].is_empty())) --label;
  if (ignored.contains(label))
    throw std::runtime_error(fmt::format("{}: {} is both the label and ignored.", shape.name, shape.describe(label)));

  if (!choice.regression) require_certain_gaps(shape, counts, label);

  const auto column_at = [&](std::size_t k, bool is_nominal) {
    return column{.name = shape.names.empty() ? "" : shape.names[k],
                  .position = k,
                  .is_nominal = is_nominal,
                  .origin = is_nominal ? 0 : counts[k].origin(),
                  .has_dates = counts[k].dates > 0};
  };
  schema result{{},
                column_at(label, !choice.regression),
                shape.width,
                shape.spelling.decimal,
                shape.form.separator,
                shape.spelling.usual_dates,
                shape.rules.missing};
  indices empty_columns;
  for (std::size_t k = 0; k < shape.width; ++k) {
    if (k == label || ignored.contains(k)) continue;
    if (counts[k].is_empty()) {
      empty_columns.push_back(k);
      continue;
    }
    const bool is_numeric = shape.declared.empty() ? counts[k].is_numeric()
                            : shape.declared[k].holds == declaration::dates
                                ? counts[k].words == 0
                                : shape.declared[k].holds == declaration::numbers;
    if (!is_numeric && shape.declared.empty() && !nominal.contains(k) &&
        (counts[k].numbers > counts[k].booleans || 2 * counts[k].words_with_digits > counts[k].words))
      notices.push_back(fmt::format("{}: {} has digits, but is read as words, since most of it is not numbers.",
                                    shape.name, shape.describe(k)));
    result.features.push_back(column_at(k, !is_numeric || nominal.contains(k)));
  }
  if (!empty_columns.empty())
    notices.push_back(
        fmt::format("{}: {} has no values, and is left out.{}", shape.name, shape.describe(empty_columns[0]),
                    empty_columns.size() == 1 ? "" : fmt::format(" So are {} more.", empty_columns.size() - 1)));
  if (result.features.empty()) {
    throw std::runtime_error(fmt::format("{} has no column to learn from beside its label.{}", shape.name,
                                         shape.width == 1 ? "\nIf it has several, give their --separator." : ""));
  }
  return result;
}

hints schema::informing(hints given) const {
  precedent& own = given.training = {width, {}, {}, separator, decimal, dates};
  const auto add = [&](const column& one) {
    own.names.push_back(one.name);
    for (const std::string& word : one.words) own.words.insert(folded(word));
  };
  add(label);
  std::ranges::for_each(features, add);
  if (!given.rules.missing) given.rules.missing = missing_words;
  std::erase(own.names, "");
  return given;
}

void place_columns(schema& columns, const sheet& in, bool needs_label) {
  std::vector<column*> all{&columns.label};
  for (column& feature : columns.features) all.push_back(&feature);
  const auto is_in_place = [&](const column* own) {
    return own->position < in.names.size() && in.names[own->position] == own->name;
  };
  const bool by_name = !in.names.empty() && !std::ranges::all_of(all, &std::string::empty, &column::name);
  // The columns that were not used, such as an index, may be absent too.
  if (!by_name && !needs_label && in.width + 1 < columns.width && in.width == columns.features.size()) {
    for (std::size_t k = 0; k < in.width; ++k) columns.features[k].position = k;
    columns.label.position = absent;
  } else if (!by_name && !needs_label && in.width + 1 == columns.width) {
    for (column& feature : columns.features) feature.position -= feature.position > columns.label.position ? 1 : 0;
    columns.label.position = absent;
  } else if (!by_name && in.width != columns.width)
    throw std::runtime_error(
        fmt::format("{} has {} columns, and the training table has {}.", in.name, in.width, columns.width));
  for (column* own : all) {
    if (!by_name || is_in_place(own)) continue;
    const auto position = position_named(in, own->name);
    if (!position && (needs_label || own != &columns.label))
      throw std::runtime_error(
          fmt::format("{} has no column {}, which the training table has.\nGive --no-header if its first row is data.",
                      in.name, own->name.empty() ? "without a name" : shown(own->name)));
    own->position = position.value_or(absent);
  }
  columns.width = in.width;
}

}  // namespace tabular
