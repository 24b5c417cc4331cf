#include "tabular/grid.hpp"

#include <fmt/format.h>

#include "tabular/arff.hpp"
#include "tabular/notation_evidence.hpp"
#include "tabular/top_rows.hpp"

namespace tabular {
namespace {

/// Where the header is, if there is one. With a title and no header, that is the title's last line.
struct heading {
  std::string_view::iterator start{};
  bool is_doubtful = false;
};

heading find_heading(const sample& first, const hints& given) {
  if (given.has_header == false) return {};
  const top_rows judge(first, given);
  const sample::row& top = judge.first();
  const top_rows::verdict found = judge.judge(top);
  if (found != top_rows::verdict::data)
    return {top.whole.typed.begin(), !given.has_header && found == top_rows::verdict::likely_header};
  if (&top != first.rows.data()) return {(&top - 1)->whole.typed.begin(), !given.has_header};
  return {given.has_header ? top.whole.typed.begin() : nullptr};
}

}  // namespace

void grid::pass_over(const record& part) const {
  if (spare_memory && ends_an_interval(text, part)) spare_memory();
}

grid parse_grid(const std::string& name, std::string_view bytes, const hints& given, std::int64_t longest,
                std::size_t widest, std::function<void()> spare_memory) {
  const files::decoded file = require_text(name, bytes, given, spare_memory);
  grid result{.text = file.content(),
              .has_byte_order_mark = file.has_mark(),
              .spare_memory = std::move(spare_memory),
              .converted = file.converted};
  if (is_arff(result.text))
    throw std::runtime_error(name + " is ARFF, which has no cells to address.\nSave it as CSV.");
  const sample first = sample_of(name, result.text, given, true);
  if (first.rows.empty()) throw std::runtime_error(name + " has no rows of data.");
  const heading top = find_heading(first, given);
  const sheet messages{.name = name, .text = file.text, .form = {first.separator}};
  notation_evidence marks;
  record_reader reader(result.text, messages.form);
  for (std::int64_t row = 0; reader.next(); ++row) {
    const record& current = reader.current();
    messages.require_closed_quotes(reader);
    result.width = std::max(result.width, reader.filled_width());
    if (current.typed.find_first_not_of(" \r\n") != std::string_view::npos) result.rows = row + 1;
    if (result.rows > longest || result.width > widest)
      throw messages.fault(
          current.line, fmt::format("the table passes {} rows or {} columns, which are the limits.", longest, widest));
    if (row % grid::bookmark_rows == 0 && row < longest)
      result.bookmarks.push_back(static_cast<std::size_t>(current.typed.data() - result.text.data()));
    result.pass_over(current);
    marks.add(reader);
    if (current.typed.data() != top.start) continue;
    marks = {};
    result.header_row = row;
    if (row > 0 || top.is_doubtful) {
      result.notices.emplace_back(
          messages
              .fault(current.line, fmt::format("this is taken as the header, so formulas are written for row {}. Give "
                                               "--no-header if it is data.",
                                               row + 2))
              .what());
    }
  }
  if (result.first_data_row() == result.rows) throw std::runtime_error(name + " has a header, but no rows of data.");
  result.spelling = marks.decide(messages, given);
  result.form = {first.separator, result.spelling.decimal.value_or('.')};
  if (!given.decimal) result.spelling.doubts.merge(marks.dissent(messages, result.form.decimal));
  return result;
}

}  // namespace tabular
