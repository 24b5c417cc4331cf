#include "tabular/excerpt.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "tabular/arff.hpp"
#include "tabular/field_output.hpp"

namespace tabular {
namespace {

std::string_view line_end_of(const record& row) { return row.typed.substr(row.typed.find_last_not_of("\r\n") + 1); }

void append_fields(std::string& to, const record& row, const dialect& form, std::span<const std::size_t> kept) {
  record_reader reader(row.typed, form);
  reader.next();
  const std::vector<field>& fields = reader.fields();
  for (const std::size_t column : kept) {
    const std::string_view typed = fields[column].typed;
    // Its own separator, which may be a run of blanks.
    if (column != kept.front()) to.append(fields[column - 1].typed.end(), typed.begin());
    to += typed;
  }
  to += line_end_of(row);
}

void append_sparse(std::string& to, const sheet& in, const record& row, std::span<const std::size_t> kept) {
  std::vector<field> fields;
  expand_sparse(in, row, fields);
  std::vector<std::string> entries;
  for (std::size_t k = 0; k < kept.size(); ++k) {
    const std::string_view typed = fields[kept[k]].typed;
    const bool was_typed =
        std::less_equal()(row.typed.data(), typed.data()) && std::less()(typed.begin(), row.typed.end());
    if (was_typed) entries.push_back(fmt::format("{} {}", k, typed));
  }
  to += fmt::format("{{{}}}{}", fmt::join(entries, ", "), line_end_of(row));
}

/// The lines above an ARFF file's data that change, each with what it becomes, in their order.
std::vector<std::pair<record, std::string>> changed_declarations(const sheet& in, std::span<const std::size_t> kept) {
  std::vector<std::pair<record, std::string>> changes;
  const auto is_kept = [&](std::size_t column) { return std::ranges::binary_search(kept, column); };
  for (std::size_t column = 0; column < in.declared.size(); ++column) {
    if (!is_kept(column)) changes.emplace_back(in.declared[column].line, "");
  }
  for (const auto& [keyword, list] : {std::pair("@inputs", &in.inputs), std::pair("@outputs", &in.outputs)}) {
    if (!*list) continue;
    std::vector<std::string> names;
    for (const std::size_t column : (*list)->positions) {
      const std::string& name = in.names[column];
      if (is_kept(column))
        names.push_back(name.find_first_of(" ,%") == std::string::npos ? name : fmt::format("{:?}", name));
    }
    changes.emplace_back(
        (*list)->line,
        names.empty() ? "" : fmt::format("{} {}{}", keyword, fmt::join(names, ", "), line_end_of((*list)->line)));
  }
  std::ranges::sort(changes, {}, [](const auto& change) { return change.first.line; });
  return changes;
}

}  // namespace

std::string as_delimited(const source& file, std::span<const std::size_t> rows, std::span<const std::size_t> columns,
                         char separator, bool is_guarded) {
  const sheet& shape = file.shape();
  std::string text(shape.text.starts_with(files::byte_order_mark) ? files::byte_order_mark : "");
  const auto append = [&](std::string_view word) {
    text += (is_guarded ? as_guarded_field(word) : as_field(word)) + separator;
  };
  if (!shape.names.empty()) {
    for (const std::size_t column : columns) append(shape.names[column]);
    text.back() = '\n';
  }
  if (!file.is_text()) {
    for (const std::size_t row : rows) {
      for (const std::size_t column : columns)
        fmt::format_to(std::back_inserter(text), "{}{}", file.number(row, column), separator);
      text.back() = '\n';
    }
  }
  shape.for_each_row([&](std::size_t row, const std::vector<field>& fields) {
    if (!std::ranges::binary_search(rows, row)) return;
    for (const std::size_t column : columns) append(fields[column].text());
    text.back() = '\n';
  });
  return text;
}

std::string with_rows(const source& file, std::span<const std::size_t> kept) {
  const sheet& shape = file.shape();
  if (!file.is_text()) return as_delimited(file, kept, all_indices(shape.width));
  std::string text(shape.text.substr(0, shape.offset_of(shape.rows[0])));
  // Weka reads no byte order mark.
  if (shape.converted && shape.form.is_arff) text.erase(0, files::byte_order_mark.size());
  for (const std::size_t row : kept) text += shape.rows[row].typed;
  return text;
}

std::string with_columns(const source& file, std::span<const std::size_t> kept) {
  const sheet& shape = file.shape();
  if (!file.is_text()) return as_delimited(file, all_indices(file.rows()), kept);
  std::string text;
  std::size_t copied = shape.converted && shape.form.is_arff ? files::byte_order_mark.size() : 0;
  const auto pass_over = [&](const record& part) {
    text += shape.text.substr(copied, shape.offset_of(part) - copied);
    copied = shape.offset_of(part) + part.typed.size();
  };
  for (const auto& [line, replacement] : changed_declarations(shape, kept)) {
    pass_over(line);
    text += replacement;
  }
  pass_over(shape.header.value_or(shape.rows[0]));
  if (shape.header) {
    indices names(shape.header_shift > 0 ? 1 : 0);
    for (const std::size_t column : kept) {
      if (column > 0 || shape.header_shift >= 0) names.push_back(column + static_cast<std::size_t>(shape.header_shift));
    }
    append_fields(text, *shape.header, shape.form, names);
  }
  for (const record& row : shape.rows) {
    if (shape.form.is_arff && is_sparse(row)) {
      append_sparse(text, shape, row, kept);
    } else {
      append_fields(text, row, shape.form, kept);
    }
  }
  return text;
}

}  // namespace tabular
