#pragma once

#include <span>

#include "find/image.hpp"

namespace find {

inline constexpr std::size_t most_fragments = 65'536;

/// Something to look for. Only its wholly opaque pixels count, since the others show what is behind them.
struct fragment {
  /// `with_alpha` has 4 channels. Throws std::runtime_error if no pixel is opaque.
  fragment(std::string its_name, image with_alpha);

  [[nodiscard]] const std::uint8_t* at(std::int64_t x, std::int64_t y) const {
    return &picture.bytes[static_cast<std::size_t>(4 * (y * picture.width + x))];
  }
  [[nodiscard]] bool is_opaque(std::int64_t x, std::int64_t y) const { return at(x, y)[3] == 255; }

  std::string name;
  image picture;
};

/// The files, and the images directly inside the folders in the order of their names.
std::vector<std::filesystem::path> fragment_files(std::span<const std::filesystem::path> given);

/// Each is named by its file's stem. Together they may have as many pixels as one image.
std::vector<fragment> read_fragments(std::span<const std::filesystem::path> paths);

struct match {
  std::size_t fragment;  ///< Its position among those searched for.
  std::int64_t x;        ///< Of its top left corner.
  std::int64_t y;
  std::int64_t score;  ///< The sum of the squared differences of red, green and blue.

  bool operator==(const match&) const = default;
};

/// Draws a box just around each match, in a frame of 3 channels.
void draw_boxes(image& frame, std::span<const fragment> fragments, std::span<const match> matches);

}  // namespace find
