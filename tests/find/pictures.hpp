#pragma once

#include <random>

#include "find/fragment.hpp"

namespace yoke::testing {

/// Each channel is one of `levels`, spread from 0 to 255.
inline find::image noise(std::int64_t width, std::int64_t height, unsigned levels, unsigned seed = 1) {
  std::mt19937 random(seed);
  find::image picture{width, height, 3, std::vector<std::uint8_t>(static_cast<std::size_t>(3 * width * height))};
  for (std::uint8_t& level : picture.bytes) level = static_cast<std::uint8_t>(random() % levels * 255 / (levels - 1));
  return picture;
}

/// A part of a picture, opaque.
inline find::image cut_from(const find::image& frame, std::int64_t left, std::int64_t top, std::int64_t width,
                            std::int64_t height) {
  find::image part{width, height, 4};
  for (std::int64_t at = 0; at < width * height; ++at) {
    const auto pixel = frame.bytes.begin() + 3 * ((top + at / width) * frame.width + left + at % width);
    part.bytes.insert(part.bytes.end(), {pixel[0], pixel[1], pixel[2], 255});
  }
  return part;
}

inline std::string to_ppm(const find::image& frame) {
  return "P6\n" + std::to_string(frame.width) + ' ' + std::to_string(frame.height) + "\n255\n" +
         std::string(frame.bytes.begin(), frame.bytes.end());
}

}  // namespace yoke::testing
