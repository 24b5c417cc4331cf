#pragma once

// MNIST's format: two zero bytes, a type, a rank, a 32-bit size for each dimension, and the elements, all big-endian.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tabular {

enum class idx_type : std::uint8_t { u8 = 8, i8 = 9, i16 = 11, i32 = 12, f32 = 13, f64 = 14 };

/// It refers to the bytes that it was made from.
struct idx_array {
  idx_type type;
  std::vector<std::int64_t> sizes;
  std::int64_t count = 1;
  std::string_view elements{};

  [[nodiscard]] double operator[](std::int64_t at) const;
};

bool is_idx(std::string_view bytes);

/// Throws a std::runtime_error that names the file and what is wrong with it.
idx_array parse_idx(const std::string& name, std::string_view bytes);

}  // namespace tabular
