// |q - x|² = |q|² + |x|² - 2 q·x, and |q|² does not change which x is nearest. That leaves one multiply-add a pixel.

#include "nearest/nearest.hpp"

#include <fmt/format.h>

#include <array>
#include <limits>
#include <yoke/yoke.hpp>

namespace nearest {
namespace {

using yoke::cast;
using yoke::f32;
using yoke::for_;
using yoke::i32;

/// An item compares its query with a tile of known images, a group at a time: each pixel that it loads serves the
/// whole group, and the tile stays in the cache for the next queries.
constexpr std::int64_t group = 8;
constexpr std::int64_t tile = 12 * group;

constexpr int mid_grey = 128;
constexpr int farthest = std::numeric_limits<int>::max();

/// These steps touch each byte once, which costs less than copying it to a device.
yoke::options on_host(const char* name) { return {.name = name, .devices = "host"}; }

/// Centred pixels in blocks of `width` images, with each pixel of a block's images side by side. The last image is
/// repeated to fill the blocks, and loses every tie with itself.
yoke::buffer<float> interleave(const images& set, std::int64_t blocks, std::int64_t width) {
  const yoke::view bytes{set.bytes};
  const std::int64_t pixels = set.pixels();
  yoke::buffer<float> result(blocks * pixels * width);
  const auto kernel = [&](auto block, auto pixel, auto k) {
    const auto image = min(block * width + k, set.count - 1);
    result[(block * pixels + pixel) * width + k] = bytes[image * pixels + pixel] - mid_grey;
  };
  yoke::parallel_for(yoke::range3{blocks, pixels, width}, kernel, on_host("interleave"));
  return result;
}

yoke::buffer<int> squared_lengths(const images& set, std::int64_t padded_count) {
  const yoke::view bytes{set.bytes};
  yoke::buffer<int> result(padded_count);
  const auto kernel = [&](auto image) {
    const auto start = min(image, set.count - 1) * set.pixels();
    i32 sum;
    for_(0, set.pixels(), [&](auto pixel) {
      const auto grey = bytes[start + pixel] - mid_grey;
      sum += grey * grey;
    });
    result[image] = sum;
  };
  yoke::parallel_for(padded_count, kernel, on_host("lengths"));
  return result;
}

/// The least score so far, and where it was seen.
struct winner {
  i32 score = farthest;
  i32 at;

  void offer(const i32& other_score, const i32& other_at) {
    at = select(other_score < score, other_at, at);
    score = min(score, other_score);
  }
};

void require_comparable(const images& known, const images& queries) {
  if (known.rows != queries.rows || known.cols != queries.cols) {
    throw std::runtime_error(fmt::format("The training images are {} x {}, but the test images are {} x {}.",
                                         known.rows, known.cols, queries.rows, queries.cols));
  }
  if (known.pixels() > most_pixels) {
    throw std::runtime_error(
        fmt::format("The images have {} pixels, and the limit is {}.", known.pixels(), most_pixels));
  }
}

}  // namespace

neighbours find_with_yoke(const images& known, const images& queries) {
  const yoke::scoped_timer timer("nearest neighbours");
  require_comparable(known, queries);
  const std::int64_t pixels = known.pixels();
  const std::int64_t tiles = (known.count + tile - 1) / tile;
  const yoke::buffer<float> xs = interleave(known, tiles * tile / group, group);
  const yoke::buffer<float> qs = interleave(queries, 1, queries.count);
  const yoke::buffer<int> lengths = squared_lengths(known, tiles * tile);

  yoke::buffer<int> scores(tiles * queries.count);
  yoke::buffer<int> places(tiles * queries.count);
  const auto search = [&](auto t, auto query) {
    winner best;
    for_(0, tile, group, [&](auto offset) {
      const auto first = t * tile + offset;
      std::array<f32, group> dots;
      for_(0, pixels, [&](auto pixel) {
        const f32 q = qs[pixel * queries.count + query];
        for (unsigned k = 0; k < group; ++k) dots[k] = fma(q, xs[first * pixels + pixel * group + k], dots[k]);
      });
      for (unsigned k = 0; k < group; ++k)
        best.offer(lengths[first + k] - 2 * cast<int>(dots[k]), cast<int>(offset + k));
    });
    scores[t * queries.count + query] = best.score;
    places[t * queries.count + query] = best.at;
  };
  // No result is ever rounded, so an inexact device gets the same ones.
  neighbours found{
      std::vector<std::int64_t>(static_cast<std::size_t>(queries.count)),
      yoke::parallel_for(yoke::range2{tiles, queries.count}, search, {.name = "search", .allow_inexact = true})};

  const yoke::view indices{found.indices};
  const auto choose = [&](auto query) {
    winner best;
    for_(0, tiles, [&](auto t) { best.offer(scores[t * queries.count + query], cast<int>(t)); });
    indices[query] = best.at * tile + places[best.at * queries.count + query];
  };
  yoke::parallel_for(queries.count, choose, on_host("choose"));
  return found;
}

}  // namespace nearest
