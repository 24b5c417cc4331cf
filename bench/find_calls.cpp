// The search library behind C functions, for versus_find_peers.py. Images are red, green and blue bytes.

#include "find/best_finder.hpp"

namespace {

struct scene {
  find::image frame;
  find::finder every;
  find::best_finder best;
  find::screen screen{};
};

}  // namespace

/// The fragment is square, with alpha too.
extern "C" scene* make_scene(const std::uint8_t* frame, int width, int height, const std::uint8_t* fragment, int side,
                             int tolerance) {
  const std::array wanted{find::fragment("", {side, side, 4, {fragment, fragment + std::int64_t{4} * side * side}})};
  return new scene{{width, height, 3, {frame, frame + std::int64_t{3} * width * height}},
                   {wanted, tolerance},
                   find::best_finder(wanted)};
}

extern "C" void free_scene(scene* own) { delete own; }

/// Uploads the frame and searches it. Returns the count of matches, and gives the first one's x, y and score.
extern "C" std::size_t search(scene* own, bool best, std::int64_t* first) {
  own->screen.upload(own->frame);
  const std::vector<find::match> found =
      (best ? own->best.search(own->screen) : own->every.search(own->screen, 10'000)).matches;
  if (!found.empty()) std::ranges::copy(std::array{found[0].x, found[0].y, found[0].score}, first);
  return found.size();
}
