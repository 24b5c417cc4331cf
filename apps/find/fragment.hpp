#pragma once

#include <algorithm>
#include <span>

#include "find/image.hpp"

namespace find {

inline constexpr std::size_t most_fragments = 65'536;

/// The levels of a channel, with both ends.
struct level_range {
  int lowest;
  int highest;
};

/// Something to look for, which may have been drawn over any background.
struct fragment {
  /// `with_alpha` has 4 channels. Throws std::runtime_error if it is wholly clear.
  fragment(std::string its_name, image with_alpha);

  [[nodiscard]] const std::uint8_t* at(std::int64_t x, std::int64_t y) const {
    return &picture.bytes[static_cast<std::size_t>(4 * (y * picture.width + x))];
  }
  [[nodiscard]] bool is_opaque(std::int64_t x, std::int64_t y) const { return at(x, y)[3] == 255; }
  /// What a channel of that pixel can become: anything from its blend with black to its blend with white.
  [[nodiscard]] level_range levels_at(std::int64_t x, std::int64_t y, int channel) const {
    const int level = at(x, y)[channel];
    const int alpha = at(x, y)[3];
    if (alpha == 255) return {level, level};
    // Programs round a blend in different ways, and some are off by one more.
    return {std::max(alpha * level / 255 - 1, 0), std::min((alpha * level + 254) / 255 + 255 - alpha + 1, 255)};
  }

  std::string name;
  image picture;
  int least_alpha = 255;
  int most_alpha = 0;
};

/// The files, and the images directly inside the folders in the order of their names.
std::vector<std::filesystem::path> fragment_files(std::span<const std::filesystem::path> given);

/// Each is named by its file's stem. Together they may have as many pixels as one image.
std::vector<fragment> read_fragments(std::span<const std::filesystem::path> paths);

struct match {
  std::size_t fragment;  ///< Its position among those searched for.
  std::int64_t x;        ///< Of its top left corner.
  std::int64_t y;
  std::int64_t score;  ///< The sum of the squared distances of red, green and blue from the fragment's levels.

  bool operator==(const match&) const = default;
};

/// Draws a box just around each match, in a frame of 3 channels.
void draw_boxes(image& frame, std::span<const fragment> fragments, std::span<const match> matches);

}  // namespace find
