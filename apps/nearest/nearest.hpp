#pragma once

// For each query, the index of the known image at the least squared distance. The lowest index wins a tie.

#include <cstdint>
#include <vector>
#include <yoke/report.hpp>

#include "nearest/idx.hpp"

namespace nearest {

/// Up to here, every sum of products of centred pixels is an integer of at most 2²⁴, which a float holds exactly.
inline constexpr std::int64_t most_pixels = 1024;

struct neighbours {
  std::vector<std::int64_t> indices;
  yoke::report search;  ///< Of the launch that compares the images.
};

/// On the devices that the environment names. Throws std::runtime_error if the sets' images differ in size or have too
/// many pixels.
neighbours find_with_yoke(const images& known, const images& queries);

/// The same as an ordinary loop under oneTBB, for images that find_with_yoke accepts.
std::vector<std::int64_t> find_with_plain_loop(const images& known, const images& queries);

}  // namespace nearest
