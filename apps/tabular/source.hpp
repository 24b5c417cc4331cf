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

/// A table's file, in memory: delimited text, ARFF, KEEL or IDX, with or without gzip.
class source {
 public:
  /// `labels` is the IDX file that goes with an IDX file, and becomes its last column. Throws a std::runtime_error
  /// that names the file and the place. A source that `is_brief` leaves the file on the disk, where it must not change.
  explicit source(const std::filesystem::path& path, const std::filesystem::path& labels = {}, const hints& given = {},
                  bool is_brief = false);
  /// Of text that was made from the file with that name.
  source(std::string name, std::string text, const hints& given, std::in_place_t /*is_text*/);
  source(const source&) = delete;
  source& operator=(const source&) = delete;
  ~source() = default;

  /// Of an IDX file, it has only the name and the width.
  [[nodiscard]] const sheet& shape() const { return sheet_; }
  [[nodiscard]] bool is_text() const { return !array_; }
  /// Whether its text was made from a file of another kind.
  [[nodiscard]] bool is_converted() const { return is_converted_; }
  [[nodiscard]] std::size_t rows() const;
  /// An IDX file's element or label.
  [[nodiscard]] double number(std::size_t row, std::size_t column) const;
  /// A fault in that row, with its line or, in an IDX file, its number.
  [[nodiscard]] std::runtime_error fault(std::size_t row, std::string_view cause) const;

 private:
  void read_labels(const std::filesystem::path& labels);

  files::mapping mapped_;
  std::string bytes_;
  std::string label_bytes_;
  sheet sheet_;
  std::optional<idx_array> array_;
  std::optional<idx_array> labels_;
  bool is_converted_ = false;
};

}  // namespace tabular
