#pragma once

#include <yoke/yoke.hpp>

#include "find/fragment.hpp"

namespace find {

/// A frame on the devices. A pixel is a word with ten bits for each channel, so that one sum compares all three.
struct screen {
  /// Into the same buffer, unless the size has changed.
  void upload(const image& frame);

  /// Inside a kernel.
  static yoke::i32 channel_of(const yoke::u32& pixel, const yoke::i32& channel) {
    return pixel >> (10 * channel) & 255U;
  }

  std::int64_t width = 0;
  std::int64_t height = 0;
  yoke::buffer<std::uint32_t> pixels;
};

/// A fragment's size, and which of the probes are its own.
struct shape {
  int width;
  int height;
  int first_probe;
  int last_probe;
};

/// One opaque pixel. Its bounds are the guard bits less the lowest colour allowed, and plus the highest.
struct probe {
  int x;
  int y;
  std::uint32_t colour;
  std::uint32_t from_below;
  std::uint32_t from_above;
};

struct findings {
  /// By fragment, then from the top, then from the left.
  std::vector<match> matches;
  /// The fragments that occur more often than the limit.
  std::vector<std::size_t> cut_short;
};

/// Finds where no channel of a fragment's opaque pixels differs from the frame's by more than a tolerance. The
/// fragments stay on the devices.
class finder {
 public:
  /// `tolerance` is from 0 to 255.
  finder(std::span<const fragment> fragments, int tolerance);

  /// The first `limit` matches of each fragment.
  findings search(const screen& frame, std::size_t limit);

 private:
  void mark(const screen& frame, std::int64_t first, std::int64_t count);
  void collect(const screen& frame, std::size_t number, std::span<const std::uint32_t> marks, std::size_t limit,
               findings& into) const;
  void score(const screen& frame, std::vector<match>& matches) const;

  int tolerance_;
  yoke::buffer<shape> shapes_;
  yoke::buffer<probe> probes_;
  /// For each fragment, strip of 32 rows and column: a bit for each row that matches.
  yoke::buffer<std::uint32_t> marks_;
};

}  // namespace find
