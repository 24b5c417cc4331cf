#pragma once

#include <filesystem>
#include <span>

#include "files/mapping.hpp"
#include "tabular/idx.hpp"
#include "tabular/sheet.hpp"

namespace tabular {

/// Positions of rows or of columns, rising.
using indices = std::vector<std::size_t>;

indices all_indices(std::size_t count);

/// A table's file, in memory: delimited text, ARFF or IDX, with or without gzip.
class source {
 public:
  /// `labels` is the IDX file that goes with an IDX file, and becomes its last column. Throws a std::runtime_error
  /// that names the file and the place. A source that `is_brief` leaves the file on the disk, where it must not change.
  explicit source(const std::filesystem::path& path, const std::filesystem::path& labels = {}, const hints& given = {},
                  bool is_brief = false);
  source(const source&) = delete;
  source& operator=(const source&) = delete;
  ~source() = default;

  /// Of an IDX file, it has only the name and the width.
  [[nodiscard]] const sheet& shape() const { return sheet_; }
  [[nodiscard]] bool is_text() const { return !array_; }
  [[nodiscard]] std::size_t rows() const;
  /// An IDX file's element or label.
  [[nodiscard]] double number(std::size_t row, std::size_t column) const;
  /// A fault in that row, with its line or, in an IDX file, its number.
  [[nodiscard]] std::runtime_error fault(std::size_t row, std::string_view cause) const;

  /// The file with only those rows, or only those columns, as they were typed. Both count from 0 and rise. An IDX file
  /// gives CSV.
  [[nodiscard]] std::string with_rows(std::span<const std::size_t> kept) const;
  [[nodiscard]] std::string with_columns(std::span<const std::size_t> kept) const;

 private:
  void read_labels(const std::filesystem::path& labels);
  [[nodiscard]] std::string numbers_as_csv(std::span<const std::size_t> kept_rows,
                                           std::span<const std::size_t> columns) const;

  files::mapping mapped_;
  std::string bytes_;
  std::string label_bytes_;
  sheet sheet_;
  std::optional<idx_array> array_;
  std::optional<idx_array> labels_;
};

}  // namespace tabular
