#pragma once

#include <yoke/yoke.hpp>

#include "find/image.hpp"

namespace find {

/// A frame on the devices. A pixel is a word with ten bits for each channel, so that one sum compares all three.
struct screen {
  /// Into the same buffer, unless the size has changed.
  void upload(const image& frame) {
    width = frame.width;
    height = frame.height;
    if (std::ssize(pixels) != width * height) pixels = yoke::buffer<std::uint32_t>(width * height);
    const yoke::view bytes{frame.bytes};
    const auto spread = [&](auto k) {
      pixels[k] = bytes[k * frame.channels] | bytes[k * frame.channels + 1] << 10 | bytes[k * frame.channels + 2] << 20;
    };
    yoke::parallel_for(pixels.size(), spread, {.name = "upload"});
  }

  /// Inside a kernel.
  static yoke::i32 channel_of(const yoke::u32& pixel, const yoke::i32& channel) {
    return pixel >> (10 * channel) & 255U;
  }

  std::int64_t width = 0;
  std::int64_t height = 0;
  yoke::buffer<std::uint32_t> pixels;
};

}  // namespace find
