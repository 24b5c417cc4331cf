#include "tabular/arff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "tabular/numbers.hpp"

namespace tabular {
namespace {

constexpr dialect blank_dialect{.separator = blanks, .is_arff = true};
constexpr dialect comma_dialect{.is_arff = true};
constexpr dialect token_dialect{.separator = blanks, .is_arff = true, .skips_punctuation = true};

bool begins_with(const record_reader& reader, std::string_view keyword) {
  return !reader.fields().empty() && equal_but_for_case(reader.fields()[0].core, keyword);
}

/// Of a list that may go on over several lines. Commas separate, or else blanks.
std::vector<std::string> listed_in(std::string_view list) {
  std::vector<std::string> found;
  for (record_reader reader(list, list.find(',') == std::string_view::npos ? blank_dialect : comma_dialect);
       reader.next();) {
    for (const field& value : reader.fields()) {
      if (!value.core.empty() || value.is_quoted()) found.push_back(value.text());
    }
  }
  return found;
}

/// What follows a part of the reader's record, to the end of the text.
std::string_view all_after(const sheet& in, std::string_view part) {
  const std::string_view rest(part.end(), in.text.end());
  return rest.substr(std::min(rest.find_first_not_of(" \t"), rest.size()));
}

/// The list in braces that `type` begins with. It moves the reader on to the line where that ends.
std::string_view take_list(const sheet& in, record_reader& reader, std::string_view type, declaration& column) {
  for (;;) {
    const std::vector<field>& parts = reader.fields();
    const std::string_view so_far(type.begin(), parts.empty() ? type.begin() : parts.back().typed.end());
    const std::string_view lines(type.begin(), reader.current().typed.end());
    // A quoted % in a list passes for a comment here, so a brace after one counts where there is no other.
    const std::size_t close = so_far.ends_with('}') ? so_far.size() - 1 : lines.rfind('}');
    column.line.typed = {column.line.typed.begin(), lines.end()};
    if (close != std::string_view::npos) return type.substr(1, close - 1);
    if (!reader.next() || reader.current().typed.starts_with('@'))
      throw in.fault(column.line.line, "the list of values is not closed.");
  }
}

void add_attribute(sheet& into, record_reader& reader) {
  const std::vector<field>& parts = reader.fields();
  declaration column{reader.current()};
  if (parts.size() < 2 || reader.unclosed_field() == 2)
    throw into.fault(column.line.line, "the attribute has no name, or an open quote.");
  if (into.names.size() == most_columns)
    throw into.fault(column.line.line, fmt::format("the limit is {} columns.", most_columns));
  // A brace may follow the name with no space.
  const std::string_view name =
      parts[1].is_quoted() ? parts[1].typed : parts[1].typed.substr(0, parts[1].typed.find('{'));
  const bool has_quotes = name.size() > 1 && name.front() == name.back() && (name[0] == '\'' || name[0] == '"');
  into.names.push_back(parts[1].is_quoted() ? parts[1].text()
                       : has_quotes         ? std::string(name.substr(1, name.size() - 2))
                                            : std::string(name));
  const std::string_view type = all_after(into, name);

  const auto is = [&](std::string_view word) { return equal_but_for_case(type.substr(0, word.size()), word); };
  if (is("{")) {
    column.values = listed_in(take_list(into, reader, type, column));
  } else if (is("numeric") || is("real") || is("integer")) {
    column.holds = declaration::numbers;
  } else if (is("date")) {
    column.holds = declaration::dates;
    const std::string_view format = parts.size() > 3 ? parts[3].core : "y";
    const std::size_t first = format.find_first_of("yMd");
    into.spelling.own_dates[into.declared.size()] = first == std::string_view::npos || format[first] == 'y'
                                                        ? date_order::year_first
                                                    : format[first] == 'd' ? date_order::day_first
                                                                           : date_order::month_first;
  } else if (!is("string")) {
    throw into.fault(column.line.line,
                     into.describe(into.names.size() - 1) +
                         " has no type that can be read.\nThose are numeric, real, integer, string, date and {a, b}.");
  }
  into.declared.push_back(std::move(column));
}

/// The positions of the attributes that one of KEEL's lines names.
std::vector<std::size_t> positions_listed(const sheet& in, const record_reader& reader) {
  std::vector<std::size_t> positions;
  const std::string_view list(reader.fields()[0].typed.end(), reader.current().typed.end());
  for (const std::string& name : listed_in(list)) {
    const auto found = std::ranges::find(in.names, name);
    if (found == in.names.end()) throw in.fault(reader.current().line, shown(name) + " is no attribute's name.");
    positions.push_back(static_cast<std::size_t>(found - in.names.begin()));
  }
  return positions;
}

void read_head(sheet& into, record_reader& head) {
  while (head.next() && !begins_with(head, "@data")) {
    if (begins_with(head, "@attribute")) {
      add_attribute(into, head);
    } else if (begins_with(head, "@inputs") || begins_with(head, "@input")) {
      into.inputs = {head.current(), positions_listed(into, head)};
    } else if (begins_with(head, "@outputs") || begins_with(head, "@output")) {
      into.outputs = {head.current(), positions_listed(into, head)};
    } else if (!head.fields().empty() && !begins_with(head, "@relation")) {
      throw into.fault(head.current().line, shown(head.fields()[0].core) + " stands where @attribute or @data should.");
    }
  }
  into.width = into.names.size();
}

/// Commas if they give the first row its fields, since a word may then hold a space. Weka lets blanks separate too.
dialect dialect_of_data(std::string_view data, std::size_t width) {
  for (record_reader reader(data, comma_dialect); reader.next();) {
    if (reader.filled_width() > 0) return reader.fields().size() >= width ? comma_dialect : token_dialect;
  }
  return comma_dialect;
}

/// A row's weight stands in braces after its values.
void require_no_weight(const sheet& in, const record_reader& reader, bool is_sparse) {
  const std::string_view row = reader.current().typed;
  const std::size_t last = row.rfind('{');
  if (last == std::string_view::npos || (is_sparse && last == row.find('{'))) return;
  const std::size_t count = is_sparse ? 0 : reader.filled_width();
  const std::string_view weight = row.substr(last + 1, row.find('}', last) - last - 1);
  if ((is_sparse || count == in.width + 1) && is_number(weight) &&
      row.find_first_of("'\"", last) == std::string_view::npos)
    throw in.fault(
        reader.current().line,
        "the row has a weight, and weighted rows are not supported.\nRemove the weights, or repeat the rows.");
}

}  // namespace

bool is_arff(std::string_view text) {
  record_reader reader(text, blank_dialect);
  while (reader.next() && reader.fields().empty()) {
  }
  return begins_with(reader, "@relation");
}

bool is_sparse(const record& row) {
  const std::size_t first = row.typed.find_first_not_of(" \t");
  return first != std::string_view::npos && row.typed[first] == '{';
}

void expand_sparse(const sheet& in, const record& row, std::vector<field>& fields) {
  fields.clear();
  for (const declaration& column : in.declared) {
    const std::string_view zero = column.values.empty() ? "0" : std::string_view(column.values[0]);
    fields.push_back({zero, zero});
  }
  record_reader reader(row.typed, token_dialect);
  reader.next();
  const std::vector<field>& parts = reader.fields();
  for (std::size_t k = 0; k < parts.size(); k += 2) {
    const std::string_view digits = parts[k].core;
    std::size_t position = in.width;
    if (std::from_chars(digits.begin(), digits.end(), position).ptr != digits.end() || position >= in.width ||
        k + 1 == parts.size())
      throw in.fault(row.line, fmt::format("the sparse row has {} where a position from 0 to {} and a value should be.",
                                           shown(digits), in.width - 1));
    fields[position] = parts[k + 1];
  }
}

void read_arff(sheet& into, std::string_view text) {
  record_reader head(text, blank_dialect);
  read_head(into, head);
  if (into.width == 0) throw into.fault(head.current().line, "there is no @attribute before the data.");
  const std::string_view data = into.text.substr(into.offset_of(head.current()) + head.current().typed.size());
  into.form = dialect_of_data(data, into.width);
  for (record_reader reader(data, into.form, head.current().line + 1); reader.next();) {
    const bool is_sparse_row = is_sparse(reader.current());
    require_no_weight(into, reader, is_sparse_row);
    if (!is_sparse_row) {
      into.add_row(reader);
      continue;
    }
    into.rows.push_back(reader.current());
    if (into.rows.size() * into.width > most_sparse_cells)
      throw into.fault(reader.current().line,
                       fmt::format("the sparse rows pass {} cells, which is the limit.", most_sparse_cells));
  }
}

}  // namespace tabular
