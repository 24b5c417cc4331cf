#include "find/edges.hpp"

#include <algorithm>
#include <random>

namespace find {
namespace {

/// A longer outline is sampled.
constexpr std::size_t most_edges = 256;
/// In levels. Less is no edge of a fragment.
constexpr int least_contrast = 8;

struct pixel_pair {
  int x;
  int y;
  int other_x;
  int other_y;
};

/// Those one or two apart in a row or a column, since a smoothed edge takes two steps.
template <class Visit>
void for_near_pairs(const image& picture, const Visit& visit) {
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x) {
      for (const int apart : {1, 2}) {
        if (x + apart < picture.width) visit(pixel_pair{x, y, x + apart, y});
        if (y + apart < picture.height) visit(pixel_pair{x, y, x, y + apart});
      }
    }
  }
}

/// The most that a channel differs, over black or over white.
int contrast_of(const fragment& wanted, const pixel_pair& pair) {
  int most = 0;
  for (int channel = 0; channel < 3; ++channel) {
    const level_range one = wanted.levels_at(pair.x, pair.y, channel);
    const level_range other = wanted.levels_at(pair.other_x, pair.other_y, channel);
    most = std::max({most, std::abs(one.lowest - other.lowest), std::abs(one.highest - other.highest)});
  }
  return most;
}

edge edge_between(const fragment& wanted, const pixel_pair& pair) {
  const std::uint8_t* from = wanted.at(pair.x, pair.y);
  const std::uint8_t* to = wanted.at(pair.other_x, pair.other_y);
  if (from[3] > to[3]) return edge_between(wanted, {pair.other_x, pair.other_y, pair.x, pair.y});
  const int slope = to[3] == 255 ? 0 : 256 * (255 - to[3]) / (255 - from[3]);
  const auto offset = [&](int channel) { return (256 * to[3] * to[channel] - slope * from[3] * from[channel]) / 255; };
  return {pair.x, pair.y, pair.other_x, pair.other_y, slope, offset(0), offset(1), offset(2)};
}

}  // namespace

std::vector<edge> edges_of(const fragment& wanted) {
  int greatest = 0;
  for_near_pairs(wanted.picture,
                 [&](const pixel_pair& pair) { greatest = std::max(greatest, contrast_of(wanted, pair)); });
  std::vector<edge> sample;
  std::minstd_rand random;
  std::size_t seen = 0;
  for_near_pairs(wanted.picture, [&](const pixel_pair& pair) {
    if (contrast_of(wanted, pair) < std::max(greatest / 2, least_contrast)) return;
    const std::size_t place = random() % ++seen;
    if (seen <= most_edges) {
      sample.push_back(edge_between(wanted, pair));
      std::swap(sample.back(), sample[place]);
    } else if (place < most_edges) {
      sample[place] = edge_between(wanted, pair);
    }
  });
  return sample;
}

}  // namespace find
