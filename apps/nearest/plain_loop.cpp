#include <oneapi/tbb/parallel_for.h>

#include <limits>
#include <yoke/profile.hpp>

#include "nearest/nearest.hpp"

namespace nearest {
namespace {

// The command must run on any CPU, so in place of -march=native the loop is built for each width of vector.
#if defined(__x86_64__) && !defined(__clang__)
[[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#endif
std::int64_t nearest_to(const std::uint8_t* query, const images& known) {
  std::int64_t nearest = 0;
  int least = std::numeric_limits<int>::max();
  for (std::int64_t image = 0; image < known.count; ++image) {
    const std::uint8_t* bytes = known.bytes.data() + image * known.pixels();
    int distance = 0;
    for (std::int64_t pixel = 0; pixel < known.pixels(); ++pixel) {
      const int difference = query[pixel] - bytes[pixel];
      distance += difference * difference;
    }
    if (distance < least) {
      least = distance;
      nearest = image;
    }
  }
  return nearest;
}

}  // namespace

std::vector<std::int64_t> find_with_plain_loop(const images& known, const images& queries) {
  const yoke::scoped_timer timer("plain loop");
  std::vector<std::int64_t> indices(static_cast<std::size_t>(queries.count));
  tbb::parallel_for(std::int64_t{0}, queries.count, [&](std::int64_t query) {
    indices[static_cast<std::size_t>(query)] = nearest_to(queries.bytes.data() + query * queries.pixels(), known);
  });
  return indices;
}

}  // namespace nearest
