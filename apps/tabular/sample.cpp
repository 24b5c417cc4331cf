#include "tabular/sample.hpp"

#include <algorithm>
#include <map>

#include "tabular/numbers.hpp"

namespace tabular {
namespace {

/// Several numbers with spaces between them.
bool is_uncut(std::string_view text) {
  record_reader reader(text, {blanks});
  return reader.next() && std::ranges::all_of(reader.fields(), is_number, &field::core);
}

/// The rarer separators come first, since the others also stand inside fields, and spaces do most of all.
bool beats(const sample& later, const sample& best) {
  const double more_numbers = later.numbers - best.numbers;
  const double more_words = later.words - best.words;
  const bool alone_fits_all = later.usual_rows == later.rows.size() && best.usual_rows < best.rows.size();
  if (later.separator == blanks) return more_numbers > 0.5 && (more_words < -0.5 || alone_fits_all);
  return (more_numbers > 0.5 && more_words < 0.5) || (alone_fits_all && more_numbers > -0.5);
}

}  // namespace

sample::sample(std::string_view text, char by) : separator(by) {
  constexpr std::size_t most_sampled = 500;
  constexpr std::size_t most_fields = 200'000;
  std::map<std::size_t, std::size_t> rows_by_count;
  std::size_t fields = 0;
  for (record_reader reader(text, {by});
       rows.size() < most_sampled && (fields < most_fields || rows.size() < 4) && reader.next();) {
    if (reader.filled_width() == 0) continue;
    rows.push_back({reader.current(), reader.fields(), reader.filled_width()});
    fields += reader.fields().size();
    // A tie goes to the later rows, since titles come first, and then to the longer.
    if (const std::size_t alike = ++rows_by_count[reader.fields().size()];
        alike > usual_rows || (alike == usual_rows && (alike == 1 || reader.fields().size() > usual_count))) {
      usual_rows = alike;
      usual_count = reader.fields().size();
    }
  }
  for (const row& any : rows) {
    if (any.fields.size() != usual_count) continue;
    width = std::max(width, any.filled_width);
    for (const field& part : any.fields) {
      const double share = 1.0 / static_cast<double>(usual_rows);
      if (is_number(part.core)) {
        numbers += share;
      } else if (!is_missing(part.core)) {
        words += is_uncut(part.core) ? 2 * share : share;
      }
    }
  }
}

sample sample_of(std::string_view text, const hints& given) {
  const precedent& training = given.training;
  // Without its label, a table of two columns has no separator at all.
  const auto may_be_in_a_field = [&](char mark) {
    return training.width == 2 && mark != training.separator &&
           (mark == blanks || mark == training.decimal || mark == given.decimal);
  };
  std::optional<sample> best;
  for (const char separator : {'\t', ';', '|', ',', blanks}) {
    if (given.separator || may_be_in_a_field(separator)) continue;
    sample next(text, separator);
    if (next.usual_count > 1 && 2 * next.usual_rows >= next.rows.size() && (!best || beats(next, *best)))
      best = std::move(next);
  }
  if (!best) best.emplace(text, given.separator.value_or(training.separator));
  // Where the training table has a column, an empty field is a missing value.
  if (best->usual_count <= training.width) best->width = best->usual_count;
  return *std::move(best);
}

}  // namespace tabular
