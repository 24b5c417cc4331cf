#include "tabular/arff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tabular/numbers.hpp"

namespace tabular {
namespace {

constexpr dialect words{.separator = blanks, .is_arff = true};
constexpr dialect commas{.is_arff = true};

bool begins_with(const record_reader& reader, std::string_view keyword) {
  return !reader.fields().empty() && equal_but_for_case(reader.fields()[0].core, keyword);
}

void add_attribute(sheet& into, const record_reader& reader) {
  const std::vector<field>& parts = reader.fields();
  declaration column{reader.current()};
  const std::string_view line = column.line.typed;
  if (parts.size() < 2 || reader.unclosed_field() != 0)
    throw into.fault(column.line.line, "the attribute has no name, or an open quote.");
  if (into.names.size() == most_columns)
    throw into.fault(column.line.line, fmt::format("the limit is {} columns.", most_columns));
  // A brace may follow the name with no space.
  const bool is_quoted = parts[1].core.size() != parts[1].typed.size();
  const std::string_view name = is_quoted ? parts[1].typed : parts[1].typed.substr(0, parts[1].typed.find('{'));
  into.names.push_back(is_quoted ? parts[1].text() : std::string(name));
  std::string_view type = line.substr(static_cast<std::size_t>(name.data() - line.data()) + name.size());
  type.remove_prefix(std::min(type.find_first_not_of(" \t"), type.size()));

  const auto is = [&](std::string_view word) { return equal_but_for_case(type.substr(0, word.size()), word); };
  if (is("{") && type.find('}') != std::string_view::npos) {
    record_reader values(type.substr(1, type.rfind('}') - 1), commas);
    values.next();
    for (const field& value : values.fields()) column.values.push_back(value.text());
  } else if (is("numeric") || is("real") || is("integer")) {
    column.is_numeric = true;
  } else if (!is("string") && !is("date")) {
    throw into.fault(column.line.line,
                     into.describe(into.names.size() - 1) +
                         " has no type that can be read.\nThose are numeric, real, integer, string, date and {a, b}.");
  }
  into.declared.push_back(std::move(column));
}

/// Commas, or as Weka allows, blanks.
dialect dialect_of_data(std::string_view data) {
  for (record_reader reader(data, commas); reader.next();) {
    if (reader.filled_width() > 0) return reader.fields().size() > 1 ? commas : words;
  }
  return commas;
}

}  // namespace

bool is_arff(std::string_view text) {
  record_reader reader(text, words);
  while (reader.next() && reader.fields().empty()) {
  }
  return begins_with(reader, "@relation");
}

void read_arff(sheet& into, std::string_view text) {
  record_reader head(text, words);
  while (head.next() && !begins_with(head, "@data")) {
    if (begins_with(head, "@attribute")) {
      add_attribute(into, head);
    } else if (!head.fields().empty() && !begins_with(head, "@relation")) {
      throw into.fault(head.current().line, shown(head.fields()[0].core) + " stands where @attribute or @data should.");
    }
  }
  into.width = into.names.size();
  const std::string_view data = into.text.substr(into.offset_of(head.current()) + head.current().typed.size());
  into.form = dialect_of_data(data);
  for (record_reader reader(data, into.form, head.current().line + 1); reader.next();) {
    if (!reader.fields().empty() && reader.fields()[0].typed.starts_with('{'))
      throw into.fault(reader.current().line,
                       "the row is sparse ARFF.\nConvert the file with Weka's SparseToNonSparse.");
    into.add_row(reader);
  }
}

}  // namespace tabular
