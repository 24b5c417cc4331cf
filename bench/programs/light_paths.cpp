// A path tracer: matte balls under a sky, in a tree of boxes that each ray walks with a stack.

#include <numbers>

#include "programs/programs.hpp"

namespace bench::light {
namespace {

using float3 = yoke::vec<float, 3>;

struct ball {
  float3 centre;
  float radius;
  float3 colour;
};
YOKE_STRUCT(ball, centre, radius, colour);

struct bounds {
  float3 low, high;
};
YOKE_STRUCT(bounds, low, high);

using yoke::f32;
using f32x3 = yoke::var<float3>;

constexpr int side = 320;
constexpr int samples = 2;
constexpr int bounces = 4;
constexpr int levels = 12;
constexpr int balls = 1 << levels;
constexpr float far = 1e30F;
constexpr float near = 1e-3F;

/// Box 1 holds all, box k holds boxes 2 k and 2 k + 1, and box `balls + k` holds ball k.
template <template <class...> class Array>
struct scene {
  Array<ball> things;
  Array<bounds> boxes;
};

scene<std::vector> some_scene() {
  std::mt19937 random(1);
  const auto from = [&](float low, float high) { return std::uniform_real_distribution(low, high)(random); };
  scene<std::vector> made{std::vector<ball>(balls), std::vector<bounds>(std::size_t{2} * balls)};
  for (ball& one : made.things)
    one = {{from(-9, 9), from(-9, 9), from(12, 30)}, from(0.15F, 0.4F), {from(0.3F, 0.9F), from(0.3F, 0.9F), 0.6F}};
  for (int level = 0; level < levels; ++level) {
    for (auto part = made.things.begin(); part != made.things.end(); part += balls >> level) {
      std::ranges::sort(part, part + (balls >> level), {},
                        [&](const ball& one) { return one.centre[static_cast<std::size_t>(level % 3)]; });
    }
  }
  for (std::size_t k = made.boxes.size(); k-- > 1;) {
    if (k >= balls) {
      const ball& one = made.things[k - balls];
      made.boxes[k] = {one.centre - one.radius, one.centre + one.radius};
    } else {
      const std::span halves(&made.boxes[2 * k], 2);
      made.boxes[k] = {yoke::min(halves[0].low, halves[1].low), yoke::max(halves[0].high, halves[1].high)};
    }
  }
  return made;
}

// These serve plain and traced numbers alike.

/// From 0 to 1, by a hash of a counter.
template <class Real, class Word>
Real draw(Word& counter) {
  Word bits = counter += 0x9e3779b9U;
  bits = (bits ^ (bits >> 16U)) * 0x85ebca6bU;
  bits = (bits ^ (bits >> 13U)) * 0xc2b2ae35U;
  return Real(bits >> 8U) * 0x1p-24F;
}

template <class Real, class Word>
auto any_direction(Word& counter) {
  using std::cos, std::sin, std::sqrt;
  const Real height = 2 * draw<Real>(counter) - 1;
  const Real angle = 2 * std::numbers::pi_v<float> * draw<Real>(counter);
  const Real width = sqrt(1 - height * height);
  return yoke::vec<Real, 3>{width * cos(angle), width * sin(angle), height};
}

template <class Real, class Word>
auto through_pixel(const Real& row, const Real& column, Word& counter) {
  const Real x = (column + draw<Real>(counter)) / side - 0.5F;
  const Real y = (row + draw<Real>(counter)) / side - 0.5F;
  return normalize(yoke::vec<Real, 3>{x, y, 0.8F});
}

float larger(float a, float b) { return std::max(a, b); }
float smaller(float a, float b) { return std::min(a, b); }
f32 larger(const f32& a, const f32& b) { return yoke::max(a, b); }
f32 smaller(const f32& a, const f32& b) { return yoke::min(a, b); }

auto meets(const auto& box, const auto& origin, const auto& slowness, const auto& limit) {
  const auto to_low = (box.low - origin) * slowness;
  const auto to_high = (box.high - origin) * slowness;
  const auto in = yoke::min(to_low, to_high);
  const auto out = yoke::max(to_low, to_high);
  return larger(larger(in.x, in.y), larger(in.z, 0.0F)) <= smaller(smaller(out.x, out.y), smaller(out.z, limit));
}

/// NaN for a miss.
auto distance_to(const auto& thing, const auto& origin, const auto& heading) {
  using std::sqrt;
  const auto to_centre = thing.centre - origin;
  const auto along = dot(to_centre, heading);
  const auto aside = to_centre - along * heading;
  return along - sqrt(thing.radius * thing.radius - dot(aside, aside));
}

auto sky(const auto& heading) { return float3{0.6F, 0.75F, 1.0F} * (0.7F + 0.3F * heading.y); }

f32x3 follow(const scene<yoke::buffer>& world, f32x3 heading, yoke::u32& counter) {
  f32x3 origin;
  f32x3 filter(1.0F);
  f32x3 light;
  yoke::for_(0, bounces, [&](auto /*bounce*/) {
    const f32x3 slowness = 1.0F / heading;
    f32 nearest = far;
    yoke::i32 struck = -1;
    yoke::array<int, levels + 1> pending;
    pending[0] = 1;
    yoke::i32 count = 1;
    yoke::while_([&] { return count > 0; },
                 [&] {
                   const yoke::i32 box = pending[--count];
                   yoke::if_(!meets(world.boxes[box], origin, slowness, nearest), [] { yoke::continue_(); });
                   yoke::if_(box < balls, [&] {
                     pending[count++] = 2 * box + 1;
                     pending[count++] = 2 * box;
                   }).else_([&] {
                     const f32 distance = distance_to(world.things[box - balls], origin, heading);
                     yoke::if_(distance > near && distance < nearest, [&] {
                       nearest = distance;
                       struck = box - balls;
                     });
                   });
                 });
    yoke::if_(struck < 0, [&] {
      light = filter * sky(heading);
      yoke::break_();
    });
    origin += nearest * heading;
    heading = normalize(1.001F * normalize(origin - world.things[struck].centre) + any_direction<f32>(counter));
    filter *= world.things[struck].colour;
  });
  return light;
}

float3 follow(const scene<std::vector>& world, float3 heading, std::uint32_t& counter) {
  float3 origin{};
  float3 filter(1.0F);
  for (int bounce = 0; bounce < bounces; ++bounce) {
    const float3 slowness = 1.0F / heading;
    float nearest = far;
    const ball* struck = nullptr;
    std::array<std::size_t, levels + 1> pending{1};
    for (std::size_t count = 1; count > 0;) {
      std::size_t box = pending[--count];
      for (; box < balls && meets(world.boxes[box], origin, slowness, nearest); box *= 2)
        pending[count++] = 2 * box + 1;
      if (box < balls) continue;
      const float distance = distance_to(world.things[box - balls], origin, heading);
      if (distance > near && distance < nearest) {
        nearest = distance;
        struck = &world.things[box - balls];
      }
    }
    if (struck == nullptr) return filter * sky(heading);
    origin += nearest * heading;
    heading = normalize(1.001F * normalize(origin - struck->centre) + any_direction<float>(counter));
    filter *= struck->colour;
  }
  return {};
}

void with_yoke(const scene<yoke::buffer>& world, yoke::buffer<float3>& picture) {
  yoke::parallel_for(yoke::range2{side, side}, [&](auto row, auto column) {
    yoke::u32 counter = (row * side + column) << 8;
    f32x3 light;
    yoke::for_(0, samples,
               [&](auto /*sample*/) { light += follow(world, through_pixel<f32>(row, column, counter), counter); });
    picture[row * side + column] = light / samples;
  });
}

void with_cpp(const scene<std::vector>& world, std::vector<float3>& picture) {
  tbb::parallel_for(0U, unsigned{side * side}, [&](std::uint32_t pixel) {
    const std::uint32_t row = pixel / side;
    std::uint32_t counter = pixel << 8U;
    float3 light{};
    for (int sample = 0; sample < samples; ++sample)
      light +=
          follow(world, through_pixel(static_cast<float>(row), static_cast<float>(pixel % side), counter), counter);
    picture[pixel] = light / float{samples};
  });
}

std::vector<float> brightness_of(const std::vector<float3>& picture) {
  std::vector<float> sums(picture.size());
  std::ranges::transform(picture, sums.begin(), [](const float3& pixel) { return pixel.x + pixel.y + pixel.z; });
  return sums;
}

}  // namespace
}  // namespace bench::light

void bench::time_light_paths(int rounds) {
  using namespace light;
  const scene<std::vector> peers_world = some_scene();
  const scene<yoke::buffer> world{yoke::buffer(peers_world.things), yoke::buffer(peers_world.boxes)};
  yoke::buffer<float3> own(side * side);
  std::vector<float3> peer(own.size());
  // Each bounce magnifies a difference in rounding, so a few paths part.
  duel(
      "Path tracer", rounds, [&] { with_yoke(world, own); }, [&] { with_cpp(peers_world, peer); },
      [&] { return part_unlike(brightness_of(own.to_vector()), brightness_of(peer), 0.01) < 0.05; });
}
