#include "tabular/delimited.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tabular/notation_evidence.hpp"
#include "tabular/numbers.hpp"
#include "tabular/top_rows.hpp"

namespace tabular {
namespace {

/// NumPy puts `#` before a header, and R gives the column of row names no name. Returns how far the names then stand
/// to the right of their columns.
std::optional<int> shift_of_odd_header(const sample::row& row, std::size_t width) {
  const auto is_quoted = [](const field& cell) { return cell.typed.starts_with('"'); };
  if (row.fields.size() == width + 1 && row.fields[0].core == "#") return 1;
  if (row.fields.size() + 1 == width && width > 2 && std::ranges::all_of(row.fields, is_quoted)) return -1;
  return std::nullopt;
}

void take_header(sheet& into, const sample::row& row, int shift) {
  into.header = row.whole;
  into.header_shift = shift;
  into.names.resize(into.width);
  for (std::size_t column = shift < 0 ? 1 : 0; column < into.width; ++column)
    into.names[column] = row.fields[column + static_cast<std::size_t>(shift)].text();
  if (into.names[0].starts_with("# ")) into.names[0].erase(0, 2);
}

/// Returns the last row that is not data, if there is one.
const sample::row* read_top(sheet& into, const sample& first, const hints& given) {
  const top_rows judge(first, given);
  const sample::row& top = judge.first();
  const sample::row* start = &top;
  const sample::row* last = start == first.rows.data() ? nullptr : start - 1;
  const top_rows::verdict found = judge.judge(top);

  const bool may_be_odd = last != nullptr && found == top_rows::verdict::data && given.has_header.value_or(true);
  if (const auto shift = may_be_odd ? shift_of_odd_header(*last, into.width) : std::nullopt) {
    take_header(into, *--start, *shift);
  } else if (first.is_whole(top) && given.has_header.value_or(found != top_rows::verdict::data)) {
    take_header(into, top, 0);
    last = found == top_rows::verdict::header && judge.has_words_below(top) ? start + 1 : start;
    if (last != start)
      into.notices.emplace_back(into.fault(last->whole.line, "this is taken as units, and skipped.").what());
    if (!given.has_header && found == top_rows::verdict::likely_header)
      into.notices.emplace_back(
          into.fault(top.whole.line, "this is taken as the header. Give --no-header if it is data.").what());
  }
  if (start != first.rows.data())
    into.notices.push_back(fmt::format("{}: the table starts on line {}, and the text above it is skipped.", into.name,
                                       start->whole.line));
  return last;
}

/// Whether the first lines are a label and then features such as `3:0.5`, with positions that rise.
bool is_libsvm(std::string_view text) {
  std::size_t entries = 0;
  record_reader reader(text, {blanks});
  for (int line = 0; line < 20 && reader.next(); ++line) {
    double last = -1;
    for (const field& entry : reader.fields()) {
      if (entry.core.starts_with('#')) break;
      if (&entry == reader.fields().data() || entry.core.starts_with("qid:")) continue;
      const std::size_t colon = entry.core.find(':');
      const double position = parse_number(entry.core.substr(0, colon), '.').value_or(-1);
      if (colon == std::string_view::npos || position <= last || !parse_number(entry.core.substr(colon + 1), '.') ||
          !is_number(reader.fields()[0].core.substr(0, reader.fields()[0].core.find(','))))
        return false;
      last = position;
      ++entries;
    }
  }
  return entries > 1;
}

}  // namespace

void read_delimited(sheet& into, std::string_view text, const hints& given) {
  if (!given.separator && is_libsvm(text))
    throw std::runtime_error(into.name +
                             " is in LIBSVM's format, which is not read.\nConvert it to CSV or to sparse ARFF.");
  const sample first = sample_of(into.name, text, given);
  if (first.rows.empty()) return;
  into.form.separator = first.separator;
  into.width = first.width;
  if (into.width > most_columns)
    throw into.fault(first.rows[0].whole.line,
                     fmt::format("the table has {} columns, and the limit is {}.", into.width, most_columns));

  const sample::row* above = read_top(into, first, given);
  record_reader reader(above == nullptr ? text : into.text.substr(into.offset_of(above->whole)), into.form,
                       above == nullptr ? 1 : above->whole.line);
  if (above != nullptr) reader.next();
  notation_evidence marks;
  while (reader.next()) {
    into.add_row(reader);
    marks.add(reader);
  }
  into.spelling = marks.decide(into, given);
  into.form.decimal = into.spelling.decimal.value_or('.');
}

}  // namespace tabular
