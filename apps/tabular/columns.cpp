#include "tabular/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "tabular/numbers.hpp"

namespace tabular {
namespace {

std::optional<std::size_t> position_from(std::string_view digits, std::size_t width) {
  std::size_t number = 0;

  if (std::from_chars(digits.begin(), digits.end(), number).ptr != digits.end() || number < 1 || number > width)
    return std::nullopt;
  return number - 1;
}

std::optional<std::size_t> position_named(const sheet& in, const std::string& name) {
  auto found = std::ranges::find(in.names, name);
  if (found == in.names.end())
    found = std::ranges::find_if(in.names, [&](const std::string& own) { return equal_but_for_case(own, name); });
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

struct census {
  std::size_t numbers = 0;
  std::size_t words = 0;
  std::size_t words_with_digits = 0;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  void add(double number) {
    ++numbers;
    least = std::min(least, number);
    most = std::max(most, number);
  }
  [[nodiscard]] double origin() const { return std::isfinite(most - least) ? std::clamp(0.0, least, most) : 0; }
  [[nodiscard]] bool is_empty() const { return numbers + words == 0; }
};

std::vector<census> take_census(const source& file) {
  const sheet& shape = file.shape();
  std::vector<census> counts(shape.width);
  for (std::size_t row = 0; row < file.rows() && !file.is_text(); ++row) {
    for (std::size_t k = 0; k < shape.width; ++k) counts[k].add(file.number(row, k));
  }
  shape.for_each_row([&](std::size_t /*row*/, const std::vector<field>& fields) {
    for (std::size_t k = 0; k < shape.width; ++k) {
      if (const auto number = parse_number(fields[k].core, shape.form.decimal)) {
        counts[k].add(*number);
      } else if (!is_missing(fields[k].core)) {
        // With the wrong mark it is still a number, and is refused later.
        ++(is_number(fields[k].core) ? counts[k].numbers : counts[k].words);
        counts[k].words_with_digits += fields[k].core.find_first_of("0123456789") != std::string_view::npos ? 1U : 0U;
      }
    }
  });
  return counts;
}

}  // namespace

schema find_schema(const source& file, const column_choice& choice, std::vector<std::string>& notices) {
  const sheet& shape = file.shape();
  const std::set<std::size_t> ignored = positions_of(shape, choice.ignored);
  const std::set<std::size_t> nominal = positions_of(shape, choice.nominal);
  std::size_t label = choice.label.empty() ? shape.width - 1 : position_of(shape, choice.label);
  const std::vector<census> counts = take_census(file);
  while (choice.label.empty() && label > 0 && (ignored.contains(label) || counts[label].is_empty())) --label;
  if (ignored.contains(label))
    throw std::runtime_error(fmt::format("{}: {} is both the label and ignored.", shape.name, shape.describe(label)));

  const auto column_at = [&](std::size_t k, bool is_nominal) {
    return column{shape.names.empty() ? "" : shape.names[k], k, is_nominal, is_nominal ? 0 : counts[k].origin()};
  };
  schema result{{}, column_at(label, !choice.regression), shape.width, shape.spelling.decimal, shape.form.separator};
  for (std::size_t k = 0; k < shape.width; ++k) {
    if (k == label || ignored.contains(k)) continue;
    if (counts[k].is_empty()) {
      notices.push_back(fmt::format("{}: {} has no values, and is left out.", shape.name, shape.describe(k)));
      continue;
    }
    const bool is_numeric =
        shape.declared.empty() ? counts[k].numbers >= counts[k].words : shape.declared[k].is_numeric;
    if (!is_numeric && shape.declared.empty() && !nominal.contains(k) &&
        (counts[k].numbers > 0 || 2 * counts[k].words_with_digits > counts[k].words))
      notices.push_back(fmt::format("{}: {} has digits, but is read as words, since most of it is not numbers.",
                                    shape.name, shape.describe(k)));
    result.features.push_back(column_at(k, !is_numeric || nominal.contains(k)));
  }
  if (result.features.empty()) {
    throw std::runtime_error(fmt::format("{} has no column to learn from beside its label.{}", shape.name,
                                         shape.width == 1 ? "\nIf it has several, give their --separator." : ""));
  }
  return result;
}

hints schema::informing(hints given) const {
  precedent& own = given.training = {width, {label.name}, {label.words.begin(), label.words.end()}, separator, decimal};
  for (const column& feature : features) {
    own.names.push_back(feature.name);
    own.words.insert(feature.words.begin(), feature.words.end());
  }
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
  if (!by_name && !needs_label && in.width + 1 == columns.width) {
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
