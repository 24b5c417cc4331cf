#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace find {

inline constexpr std::int64_t most_pixels = std::int64_t{1} << 26;

/// Rows from the top, of red, green and blue bytes, and with 4 channels alpha too.
struct image {
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::int64_t channels = 3;
  std::vector<std::uint8_t> bytes{};

  /// Makes room for that size. Throws std::runtime_error, with the name, if it is empty or beyond the limit.
  void resize(const std::string& name, std::int64_t new_width, std::int64_t new_height);
};

/// For the decoders: throws a std::runtime_error that names the file and the cause.
[[noreturn]] void refuse_damage(const std::string& name, std::string_view cause);

/// PNG, JPEG, BMP, PPM or PGM, with 3 or 4 channels, and turned as its EXIF orientation says. Each throws a
/// std::runtime_error that names the file.
image decode(const std::string& name, std::string_view file, int channels = 3);
image read_image(const std::filesystem::path& path, int channels = 3);

std::string to_png(const image& picture);

}  // namespace find
