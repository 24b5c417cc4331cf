#include "tabular/top_rows.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "tabular/dates.hpp"
#include "tabular/numbers.hpp"
#include "tabular/words.hpp"

namespace tabular {
namespace {

bool is_date(value read) { return read.kind == value_kind::date || read.kind == value_kind::date_time; }

}  // namespace

top_rows::top_rows(const sample& of, const hints& given) : sample_(of), given_(given), columns_(of.width) {
  for (std::size_t column = 0; column < of.width; ++column) {
    column_facts& facts = columns_[column];
    std::set<std::string_view> seen;
    for (const sample::row& row : std::span(of.rows).subspan(of.rows.size() > 1 ? 1 : 0)) {
      if (!of.is_whole(row) || given.rules.is_missing(row.fields[column].core)) continue;
      const std::string_view text = row.fields[column].core;
      if (const std::optional<value> read = parse_any_value(text)) {
        ++facts.numbers;
        facts.years += may_be_year(text) ? 1 : 0;
        facts.dates += is_date(*read) ? 1 : 0;
        facts.fractions += text.find_first_of(".,") != std::string_view::npos ? 1 : 0;
      } else {
        ++facts.words;
        facts.repeats = !seen.insert(text).second || facts.repeats;
      }
    }
  }
}

bool top_rows::recurs(const sample::row& row, std::size_t column) const {
  return std::any_of(&row + 1, sample_.rows.data() + sample_.rows.size(), [&](const sample::row& later) {
    return sample_.is_whole(later) && later.fields[column].core == row.fields[column].core;
  });
}

top_rows::evidence top_rows::weigh(const sample::row& row) const {
  evidence found;
  for (std::size_t column = 0; column < std::min(sample_.width, row.fields.size()); ++column) {
    const std::string_view text = row.fields[column].core;
    const column_facts& facts = columns_[column];
    if (given_.rules.is_missing(text)) continue;
    const std::optional<value> read = parse_any_value(text);
    if (!facts.is_numeric()) {
      const bool is_known = recurs(row, column);
      found.known_words += is_known ? 1 : 0;
      found.new_words += !is_known && facts.repeats ? 1 : 0;
    } else if (!read || (is_date(*read) && facts.dates == 0)) {
      ++found.words_over_numbers;
    } else {
      const bool is_whole = text.find_first_of(".,") == std::string_view::npos;
      found.numbers.push_back(is_whole ? read->number : NAN);
      found.years += may_be_year(text) && facts.years == 0 ? 1U : 0U;
      found.over_fractions += facts.numbers >= 8 && 10 * facts.fractions >= 9 * facts.numbers ? 1 : 0;
    }
  }
  return found;
}

/// As pandas does, or a table by year or by wavelength.
bool top_rows::numbers_its_columns(const sample::row& row, const evidence& found) const {
  const std::vector<double>& numbers = found.numbers;
  const auto all_steps = [&](const auto& holds) {
    return std::ranges::adjacent_find(numbers, [&](double a, double b) { return !holds(b - a); }) == numbers.end();
  };
  if (found.known_words == 0 && numbers.size() > 1 && found.years == numbers.size()) return true;
  if (numbers.size() < 2 || found.known_words > 0 || !all_steps([](double step) { return step > 0; })) return false;
  const bool has_a_name = found.words_over_numbers + found.new_words > 0;
  if (found.over_fractions >= 2 && (has_a_name || numbers.size() > 2)) return true;
  if (!all_steps([&](double step) { return step == (numbers.size() > 2 && has_a_name ? numbers[1] - numbers[0] : 1); }))
    return false;
  return has_a_name || (numbers[0] == 0 && numbers.size() > 3 && !recurs(row, sample_.width - 1));
}

bool top_rows::has_trainings_names(const sample::row& row) const {
  std::set<std::string> names;
  for (const std::string& name : given_.training.names) names.insert(folded(name));
  const auto is_known = [&](const field& cell) { return !is_value(cell.core) && names.contains(folded(cell.core)); };
  const auto known = static_cast<std::size_t>(std::ranges::count_if(row.fields, is_known));
  return known > 0 && known + 1 >= names.size();
}

bool top_rows::has_trainings_words(const sample::row& row) const {
  return std::ranges::any_of(row.fields, [&](const field& cell) {
    return !is_value(cell.core) && given_.training.words.contains(folded(cell.core));
  });
}

bool top_rows::has_words_below(const sample::row& row) const {
  if (&row == &sample_.rows.back()) return false;
  const sample::row& next = *(&row + 1);
  const evidence below = weigh(next);
  return sample_.is_whole(next) && next.filled_width == sample_.width && below.words_over_numbers > 0 &&
         below.numbers.empty() && below.known_words == 0;
}

top_rows::verdict top_rows::judge(const sample::row& row) const {
  if (!sample_.is_whole(row)) return verdict::data;
  if (has_trainings_names(row)) return verdict::header;
  if (has_trainings_words(row)) return verdict::data;
  const evidence found = weigh(row);
  const std::size_t in_favour = found.words_over_numbers + found.new_words;
  const std::size_t against = found.numbers.size() + found.known_words;
  if (found.words_over_numbers > 0 && (in_favour > against || (in_favour == against && found.known_words == 0)))
    return verdict::header;
  return (found.numbers.empty() && in_favour > 2 * against) || numbers_its_columns(row, found) ? verdict::likely_header
                                                                                               : verdict::data;
}

// Spreadsheets pad a title with empty fields. One that happens to fill the columns has a header under it.
bool top_rows::is_title(const sample::row& row) const {
  const auto count = [&](const auto& test) {
    return static_cast<std::size_t>(std::ranges::count_if(row.fields, test, &field::core));
  };
  const std::size_t filled = count([](std::string_view text) { return !text.empty(); });
  if (&row == &sample_.rows.back() || is_value(row.fields[0].core) || 2 * count(is_value) > filled ||
      weigh(row).known_words > 0)
    return false;
  if (!sample_.is_whole(row)) return true;
  if (!given_.has_header.value_or(true) || has_trainings_words(row) || count(is_missing) + filled > row.fields.size())
    return false;
  return (2 * filled <= sample_.width && filled <= 2) ||
         (!given_.has_header && !has_trainings_names(row) && has_words_below(row));
}

const sample::row& top_rows::first() const {
  return *std::ranges::find_if_not(sample_.rows, [&](const sample::row& row) { return is_title(row); });
}

}  // namespace tabular
