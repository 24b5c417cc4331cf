#include "tabular/source.hpp"

#include <fmt/format.h>

#include <numeric>

#include "files/input.hpp"

namespace tabular {

indices all_indices(std::size_t count) {
  indices positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

source::source(const std::filesystem::path& path, const std::filesystem::path& labels, const hints& given,
               bool is_brief)
    : mapped_(is_brief ? path : ""), sheet_{.name = path.string(), .text = {}, .rules = given.rules} {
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

source::source(std::string name, std::string text, const hints& given, std::in_place_t /*is_text*/)
    : bytes_(std::move(text)), sheet_(parse_sheet(std::move(name), bytes_, given)), is_converted_(true) {}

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

}  // namespace tabular
