#include "tabular/sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "tabular/numbers.hpp"

namespace tabular {
namespace {

bool has_comma(std::string_view text) { return text.find(',') != std::string_view::npos; }

/// Whether a field has a comma that would cut it, and that is no part of a value.
bool has_loose_comma(const field& cell) {
  return has_comma(cell.core) && cell.typed.find('"') == std::string_view::npos && !is_value(cell.core);
}

bool fits(const sample& cut) { return cut.usual_count > 1 && 2 * cut.usual_rows >= cut.rows.size(); }

/// The rarer separators come first, since the others also stand inside fields.
bool beats(const sample& later, const sample& best) {
  const double more_values = later.values - best.values;
  const bool alone_fits_all = later.usual_rows == later.rows.size() && best.usual_rows < best.rows.size();
  return (more_values > 0.5 && later.words - best.words < 0.5) || (alone_fits_all && more_values > -0.5);
}

/// Whether commas only seem to separate, as in `1,5 2,5`.
bool are_commas_in_numbers(const sample& by_commas, const sample& by_spaces) {
  return fits(by_spaces) && by_spaces.usual_rows >= by_commas.usual_rows && by_spaces.values > by_commas.values - 1 &&
         std::ranges::none_of(by_spaces.rows, [&](const sample::row& row) {
           return by_spaces.is_whole(row) && std::ranges::any_of(row.fields, [](const field& cell) {
                    return has_comma(cell.core) && !is_value(cell.core);
                  });
         });
}

/// Whether tabs are mixed with spaces, to line numbers up.
bool are_tabs_padding(const sample& by_tabs, const sample& by_spaces) {
  const auto is_lined_up = [](const field& cell) {
    record_reader parts(cell.core, {blanks});
    return cell.core.find("  ") != std::string_view::npos && parts.next() &&
           std::ranges::all_of(parts.fields(), is_number, &field::core);
  };
  const auto has_lined_up = [&](const sample::row& row) { return std::ranges::any_of(row.fields, is_lined_up); };
  return by_spaces.values > by_tabs.values + 0.5 && by_spaces.usual_rows >= by_tabs.usual_rows &&
         (by_spaces.usual_rows > by_tabs.usual_rows || std::ranges::any_of(by_tabs.rows, has_lined_up));
}

[[noreturn]] void refuse_doubt(const std::string& name, const sample::row& row, std::string_view remedy) {
  const std::string_view line = row.whole.typed;
  throw std::runtime_error(fmt::format("{}:{}: {} may be one column, or several under a title.\nGive {}.", name,
                                       row.whole.line, shown(line.substr(0, line.find_first_of("\r\n"))), remedy));
}

/// Whether the file is one column whose values have commas, as `amount`, `1,5`, `2`, `$1,200` would be.
bool is_one_column_with_commas(const std::string& name, std::string_view text, const hints& given) {
  const sample whole(text, ';');
  const auto is_cut = [](const sample::row& row) { return has_comma(row.whole.typed); };
  if (whole.usual_count != 1 || (given.decimal != ',' && std::ranges::all_of(whole.rows, is_cut))) return false;
  bool has_any = false;
  bool may_be_pairs = true;
  for (record_reader reader(text, {';'}); reader.next();) {
    const field& line = reader.fields()[0];
    if (reader.fields().size() > 1 || has_loose_comma(line)) return false;
    const bool is_cut_here = has_comma(line.core) && line.typed.find('"') == std::string_view::npos;
    if (is_cut_here && given.decimal && !parse_value(line.core, {*given.decimal, date_order::day_first})) return false;
    const bool is_pair = std::ranges::count(line.core, ',') == 1 &&
                         line.core.find_first_not_of("-0123456789,") == std::string_view::npos;
    may_be_pairs = may_be_pairs && (is_pair || line.core.empty() || (!has_any && !is_value(line.core)));
    has_any = has_any || is_cut_here;
  }
  if (has_any && may_be_pairs && !given.decimal)
    refuse_doubt(name, *std::ranges::find_if(whole.rows, is_cut),
                 "--decimal comma or --decimal point for one, or --separator comma for several");
  return has_any;
}

/// Whether a line is one thing that has spaces in it: a value, or a telephone number.
bool is_one_thing(const sample::row& row) {
  const std::string_view first = row.fields.front().typed;
  const std::string_view all(first.begin(), row.fields.back().typed.end());
  if (const std::optional<value> whole = parse_any_value(all); whole && whole->kind != value_kind::number) return true;
  return all.find_first_not_of("0123456789 +-()") == std::string_view::npos && first.size() > 1 &&
         (first[0] == '(' || first[0] == '0' || (first[0] == '+' && row.fields[1].core[0] != '+'));
}

bool do_spaces_separate(const std::string& name, const sample& cut, bool one_column_is_likely) {
  const auto is_usual = [&](const sample::row& row) { return row.fields.size() == cut.usual_count; };
  if (!fits(cut)) return false;
  const auto things =
      std::ranges::count_if(cut.rows, [&](const auto& row) { return is_usual(row) && is_one_thing(row); });
  if (4 * static_cast<std::size_t>(things) >= 3 * cut.usual_rows) return false;
  if (!one_column_is_likely) return true;
  const auto has_two_values = [&](const sample::row& row) {
    return is_usual(row) && std::ranges::count_if(row.fields, is_value, &field::core) >= 2;
  };
  if (2 * static_cast<std::size_t>(std::ranges::count_if(cut.rows, has_two_values)) < cut.usual_rows) return false;
  // Several names over the columns, or no line at all above them, show that there are several.
  const sample::row& top = *std::ranges::find_if(cut.rows, is_usual);
  if (&top == cut.rows.data() || (&top - 1)->fields[0].core == "#" ||
      std::ranges::none_of(top.fields, is_value, &field::core))
    return true;
  const auto is_a_number = [&](const sample::row& row) {
    return is_number({row.fields.front().typed.begin(), row.fields.back().typed.end()});
  };
  if (cut.words > 0.5 || std::all_of(&top, cut.rows.data() + cut.rows.size(), is_a_number)) return false;
  refuse_doubt(name, top, "--separator tab for one, or --separator spaces for several");
}

sample best_sample(const std::string& name, std::string_view text, const hints& given, bool one_column_is_likely) {
  const precedent& training = given.training;
  // Without its label, a table of two columns has no separator at all.
  const auto may_be_in_a_field = [&](char mark) {
    return training.width == 2 && mark != training.separator &&
           (mark == blanks || mark == training.decimal || mark == given.decimal);
  };
  std::optional<sample> best;
  for (const char separator : {'\t', ';', '|', ','}) {
    if (may_be_in_a_field(separator)) continue;
    sample next(text, separator);
    if (fits(next) && (!best || beats(next, *best))) best = std::move(next);
  }
  if (best && best->separator != ',' && best->separator != '\t') return *std::move(best);
  sample by_spaces(text, blanks);
  if (best && best->separator == '\t') return are_tabs_padding(*best, by_spaces) ? by_spaces : *best;
  if (training.width == 0 && is_one_column_with_commas(name, text, given)) return {text, ';'};
  if (best && !are_commas_in_numbers(*best, by_spaces)) return *std::move(best);
  if (!may_be_in_a_field(blanks) && do_spaces_separate(name, by_spaces, one_column_is_likely)) return by_spaces;
  return best ? *std::move(best) : sample(text, training.separator);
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
      if (is_value(part.core)) {
        values += share;
      } else if (!is_missing(part.core)) {
        words += share;
      }
    }
  }
}

sample sample_of(const std::string& name, std::string_view text, const hints& given, bool one_column_is_likely) {
  sample best = given.separator ? sample(text, *given.separator) : best_sample(name, text, given, one_column_is_likely);
  // Where the training table has a column, an empty field is a missing value.
  if (best.usual_count <= given.training.width) best.width = best.usual_count;
  return best;
}

}  // namespace tabular
