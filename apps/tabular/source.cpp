#include "tabular/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "files/input.hpp"

namespace tabular {
namespace {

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
  to += row.typed.substr(row.typed.find_last_not_of("\r\n") + 1);
}

}  // namespace

indices all_indices(std::size_t count) {
  indices positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

source::source(const std::filesystem::path& path, const std::filesystem::path& labels, const hints& given,
               bool is_brief)
    : mapped_(is_brief ? path : ""), sheet_{path.string(), {}} {
  const std::string_view bytes = mapped_.bytes().empty() ? bytes_ = files::read(path) : mapped_.bytes();
  if (is_idx(bytes)) {
    array_ = parse_idx(sheet_.name, bytes);
    sheet_.width = static_cast<std::size_t>(array_->count / array_->sizes[0]);
    if (sheet_.width > most_columns)
      throw std::runtime_error(
          fmt::format("{} has {} columns, and the limit is {}.", sheet_.name, sheet_.width, most_columns));
    if (!labels.empty()) read_labels(labels);
  } else if (labels.empty()) {
    sheet_ = parse_sheet(path.string(), bytes, given, [this] { mapped_.spare_memory(); });
  } else {
    throw std::runtime_error(sheet_.name +
                             " is not an IDX file, so it takes no file of labels.\nName its column with --label.");
  }
}

void source::read_labels(const std::filesystem::path& labels) {
  label_bytes_ = files::read(labels);
  labels_ = parse_idx(labels.string(), label_bytes_);
  if (labels_->count != array_->sizes[0]) {
    throw std::runtime_error(fmt::format("{} has {} rows, but {} has {} labels.", sheet_.name, array_->sizes[0],
                                         labels.string(), labels_->count));
  }
  ++sheet_.width;
}

std::size_t source::rows() const { return array_ ? static_cast<std::size_t>(array_->sizes[0]) : sheet_.rows.size(); }

double source::number(std::size_t row, std::size_t column) const {
  const std::size_t elements = sheet_.width - (labels_ ? 1 : 0);
  return column == elements ? (*labels_)[static_cast<std::int64_t>(row)]
                            : (*array_)[static_cast<std::int64_t>(row * elements + column)];
}

std::runtime_error source::fault(std::size_t row, std::string_view cause) const {
  return sheet_.fault(is_text() ? sheet_.rows[row].line : static_cast<std::int64_t>(row) + 1, cause);
}

std::string source::numbers_as_csv(std::span<const std::size_t> kept_rows, std::span<const std::size_t> columns) const {
  std::string text;
  for (const std::size_t row : kept_rows) {
    for (const std::size_t column : columns) fmt::format_to(std::back_inserter(text), "{},", number(row, column));
    text.back() = '\n';
  }
  return text;
}

std::string source::with_rows(std::span<const std::size_t> kept) const {
  if (!is_text()) return numbers_as_csv(kept, all_indices(sheet_.width));
  std::string text(sheet_.text.substr(0, sheet_.offset_of(sheet_.rows[0])));
  for (const std::size_t row : kept) text += sheet_.rows[row].typed;
  return text;
}

std::string source::with_columns(std::span<const std::size_t> kept) const {
  if (!is_text()) return numbers_as_csv(all_indices(rows()), kept);
  std::string text;
  std::size_t copied = 0;
  const auto pass_over = [&](const record& part) {
    text += sheet_.text.substr(copied, sheet_.offset_of(part) - copied);
    copied = sheet_.offset_of(part) + part.typed.size();
  };
  for (std::size_t column = 0; column < sheet_.declared.size(); ++column) {
    if (!std::ranges::binary_search(kept, column)) pass_over(sheet_.declared[column].line);
  }
  pass_over(sheet_.header.value_or(sheet_.rows[0]));
  if (sheet_.header) {
    indices names(sheet_.header_shift > 0 ? 1 : 0);
    for (const std::size_t column : kept) {
      if (column > 0 || sheet_.header_shift >= 0)
        names.push_back(column + static_cast<std::size_t>(sheet_.header_shift));
    }
    append_fields(text, *sheet_.header, sheet_.form, names);
  }
  for (const record& row : sheet_.rows) append_fields(text, row, sheet_.form, kept);
  return text;
}

}  // namespace tabular
