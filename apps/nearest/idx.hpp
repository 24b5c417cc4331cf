#pragma once

// MNIST's IDX files of unsigned bytes, compressed with gzip or not.

#include <cstdint>
#include <filesystem>
#include <vector>

namespace nearest {

/// Grey images of one size, one after the other.
struct images {
  std::int64_t count = 0;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::vector<std::uint8_t> bytes{};

  [[nodiscard]] std::int64_t pixels() const { return rows * cols; }
};

/// Each throws a std::runtime_error that names the file and what is wrong with it.
images read_images(const std::filesystem::path& file);
std::vector<std::uint8_t> read_labels(const std::filesystem::path& file);

}  // namespace nearest
