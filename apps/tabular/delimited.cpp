#include "tabular/delimited.hpp"

#include <fmt/format.h>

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

/// The first records that are not blank, as one separator cuts them.
struct sample {
  struct row {
    record whole;
    std::vector<field> fields;
    std::size_t filled_width;
  };

  sample(std::string_view text, char by) : separator(by) {
    constexpr std::size_t most_rows = 500;
    constexpr std::size_t most_fields = 200'000;
    std::map<std::size_t, std::size_t> rows_by_count;
    std::size_t fields = 0;
    for (record_reader reader(text, {by});
         rows.size() < most_rows && (fields < most_fields || rows.size() < 4) && reader.next();) {
      if (reader.filled_width() == 0) continue;
      rows.push_back({reader.current(), reader.fields(), reader.filled_width()});
      fields += reader.fields().size();
      // A tie goes to the later rows, since titles come first.
      if (const std::size_t alike = ++rows_by_count[reader.fields().size()]; alike >= usual_rows) {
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

  [[nodiscard]] bool is_table() const { return width > 1 && 2 * usual_rows >= rows.size(); }

  char separator;
  std::vector<row> rows;
  std::size_t usual_count = 0;
  std::size_t usual_rows = 0;  ///< Those with that count of fields.
  std::size_t width = 0;       ///< Without the empty fields that all of those end in.
  double numbers = 0;          ///< In such a row, on average.
  double words = 0;
};

/// The rarer separators come first, since the others also stand inside fields. A later one wins if it turns words into
/// numbers.
sample choose_separator(std::string_view text) {
  std::optional<sample> best;
  for (const char separator : {'\t', ';', '|', ',', blanks}) {
    sample next(text, separator);
    if (next.is_table() && (!best || (next.numbers > best->numbers + 0.5 && next.words < best->words - 0.5)))
      best = std::move(next);
  }
  return best ? *std::move(best) : sample(text, ',');
}

/// Judges the first rows by those after them.
class top_rows {
 public:
  explicit top_rows(const sample& of) : sample_(of), numeric_(of.width) {
    std::vector<int> balance(of.width);
    for (std::size_t k = std::min<std::size_t>(1, of.rows.size() - 1); k < of.rows.size(); ++k) {
      if (!is_whole(of.rows[k])) continue;
      for (std::size_t column = 0; column < of.width; ++column) {
        const std::string_view text = of.rows[k].fields[column].core;
        if (!is_missing(text)) balance[column] += is_number(text) ? 1 : -1;
      }
    }
    for (std::size_t column = 0; column < of.width; ++column) numeric_[column] = balance[column] > 0;
  }

  /// It does not fill the table's columns, and is not a row of numbers that lacks some. Spreadsheets pad one with
  /// empty fields.
  [[nodiscard]] bool is_title(const sample::row& row) const {
    const auto count = [&](const auto& test) {
      return static_cast<std::size_t>(std::ranges::count_if(row.fields, test, &field::core));
    };
    const std::size_t filled = count([](std::string_view text) { return !text.empty(); });
    if (is_whole(row) && (2 * filled > sample_.width || filled > 2)) return false;
    return !is_number(row.fields[0].core) && 2 * count(is_number) <= filled && !has_known_words(row);
  }

  [[nodiscard]] bool is_header(const sample::row& row) const {
    if (!is_whole(row)) return false;
    std::size_t words = 0;
    std::vector<double> numbers;
    for (std::size_t column = 0; column < sample_.width; ++column) {
      const std::string_view text = row.fields[column].core;
      if (!numeric_[column] || is_missing(text)) continue;
      is_number(text) ? numbers.push_back(parse_number(text, '.').value_or(0)) : void(++words);
    }
    if (has_known_words(row)) return false;
    if (words > 0 && words >= numbers.size()) return true;
    const bool has_text = std::ranges::count(numeric_, false) > 0;
    if (numbers.empty()) return has_text && words_repeat();
    // Columns that are numbered, or are years.
    const auto jumps = [](double a, double b) { return b != a + 1; };
    if (numbers.size() < 2 || std::ranges::adjacent_find(numbers, jumps) != numbers.end()) return false;
    return words > 0 || (has_text ? words_repeat() : numbers[0] == 0 && numbers.size() > 3 && !numbers_recur(row));
  }

 private:
  [[nodiscard]] bool is_whole(const sample::row& row) const {
    return row.fields.size() >= sample_.width && row.filled_width <= sample_.width;
  }

  [[nodiscard]] bool recurs(const sample::row& row, std::size_t column) const {
    return std::any_of(&row + 1, sample_.rows.data() + sample_.rows.size(), [&](const sample::row& later) {
      return is_whole(later) && later.fields[column].core == row.fields[column].core;
    });
  }

  [[nodiscard]] bool has_recurring(const sample::row& row, bool numeric) const {
    for (std::size_t column = 0; column < std::min(sample_.width, row.fields.size()); ++column) {
      if (numeric_[column] == numeric && !is_missing(row.fields[column].core) && recurs(row, column)) return true;
    }
    return false;
  }
  [[nodiscard]] bool has_known_words(const sample::row& row) const { return has_recurring(row, false); }
  [[nodiscard]] bool numbers_recur(const sample::row& row) const {
    return is_whole(row) && recurs(row, sample_.width - 1);
  }

  /// Whether most rows have a word that comes again, so that a row with none stands out.
  [[nodiscard]] bool words_repeat() const {
    const auto known =
        std::ranges::count_if(sample_.rows, [&](const sample::row& row) { return has_known_words(row); });
    return 2 * known >= std::ssize(sample_.rows);
  }

  const sample& sample_;
  std::vector<bool> numeric_;
};

/// Counts the numbers that only one of the marks explains, and remembers one that the two read differently.
class decimal_evidence {
 public:
  void add(const record_reader& reader) {
    for (std::size_t column = 0; column < reader.fields().size(); ++column) {
      const std::string_view text = reader.fields()[column].core;
      if (std::abs(lead_of_point_) > 1000 || std::ranges::none_of(text, [](char c) { return c == '.' || c == ','; }))
        continue;
      const bool by_point = parse_number(text, '.').has_value();
      const bool by_comma = parse_number(text, ',').has_value();
      lead_of_point_ += static_cast<int>(by_point) - static_cast<int>(by_comma);
      if (by_point && by_comma && !doubt_) doubt_ = {text, reader.current().line, column};
    }
  }

  [[nodiscard]] char decide(const sheet& of) const {
    if (lead_of_point_ != 0 || !doubt_) return lead_of_point_ < 0 ? ',' : '.';
    const auto& [text, line, column] = *doubt_;
    // Only where commas are decimal do points group thousands, and there semicolons separate.
    if (text.find(',') == std::string_view::npos && of.form.separator != ';') return '.';
    throw of.fault(
        line, fmt::format("{} has {}, which may be a fraction or thousands.\nGive --decimal point or --decimal comma.",
                          of.describe(column), shown(text)));
  }

 private:
  int lead_of_point_ = 0;
  std::optional<std::tuple<std::string_view, std::int64_t, std::size_t>> doubt_;
};

}  // namespace

void read_delimited(sheet& into, std::string_view text, const hints& given) {
  const sample first = given.separator ? sample(text, *given.separator) : choose_separator(text);
  if (first.rows.empty()) return;
  into.form.separator = first.separator;
  into.width = first.width;
  if (into.width > most_columns)
    throw into.fault(first.rows[0].whole.line,
                     fmt::format("the table has {} columns, and the limit is {}.", into.width, most_columns));

  const top_rows judge(first);
  auto top = std::ranges::find_if_not(first.rows, [&](const sample::row& row) { return judge.is_title(row); });
  if (top == first.rows.end()) top = first.rows.begin();
  if (top != first.rows.begin())
    into.notices.push_back(
        fmt::format("{}: the table starts on line {}, and the text above it is skipped.", into.name, top->whole.line));
  record_reader reader(into.text.substr(into.offset_of(top->whole)), into.form, top->whole.line);
  if (given.has_header ? *given.has_header : judge.is_header(*top)) {
    reader.next();
    into.add_row(reader);
    into.header = into.rows.back();
    into.rows.clear();
    for (std::size_t column = 0; column < into.width; ++column) into.names.push_back(reader.fields()[column].text());
  }
  decimal_evidence marks;
  while (reader.next()) {
    into.add_row(reader);
    marks.add(reader);
  }
  into.form.decimal = given.decimal ? *given.decimal : marks.decide(into);
}

}  // namespace tabular
