// A path tracer, written with structs and vectors: path_tracer [FILE.ppm [SAMPLES]]. Any devices give the same picture.

#include <fstream>
#include <iostream>
#include <limits>
#include <string>
#include <yoke/yoke.hpp>

namespace {

using yoke::f32;
using yoke::var;
using float3 = yoke::vec<float, 3>;
using f32x3 = var<float3>;

enum class finish : std::uint8_t { matte, metal, lamp };

struct material {
  float3 colour;
  finish kind;
};
YOKE_STRUCT(material, colour, kind);

struct sphere {
  float3 centre;
  float radius;
  material surface;
};
YOKE_STRUCT(sphere, centre, radius, surface);

struct ray {
  float3 origin, direction;
};
YOKE_STRUCT(ray, origin, direction);

struct hit {
  float distance = std::numeric_limits<float>::infinity();
  int object = -1;
};
YOKE_STRUCT(hit, distance, object);

var<hit> nearest_hit(const var<ray>& path, yoke::span<const sphere> scene) {
  var<hit> nearest;
  yoke::for_(0, scene.size(), [&](auto k) {
    const f32x3 to_centre = scene[k].centre - path.origin;
    const f32 along = dot(to_centre, path.direction);
    const f32x3 aside = to_centre - along * path.direction;
    // A miss gives NaN, which fails both comparisons.
    const f32 distance = along - sqrt(scene[k].radius * scene[k].radius - dot(aside, aside));
    nearest = select(distance > 0.001F && distance < nearest.distance, var<hit>{distance, k}, nearest);
  });
  return nearest;
}

f32x3 any_direction(yoke::random_stream& random) {
  const f32 z = 2 * random.uniform<float>() - 1;
  const f32 angle = 6.2831853F * random.uniform<float>();
  const f32 radius = sqrt(1 - z * z);
  return {radius * cos(angle), radius * sin(angle), z};
}

/// The light that arrives along one random path.
f32x3 light_along(var<ray> path, yoke::span<const sphere> scene, yoke::random_stream& random) {
  constexpr int most_bounces = 8;
  constexpr float3 horizon{0.8F, 0.7F, 0.6F};
  constexpr float3 zenith{0.15F, 0.3F, 0.7F};
  f32x3 light;
  f32x3 filter(1.0F);
  yoke::for_(0, most_bounces, [&](auto /*bounce*/) {
    const var<hit> found = nearest_hit(path, scene);
    yoke::if_(found.object < 0, [&] {
      light = filter * (horizon + (zenith - horizon) * sqrt(abs(path.direction.y)));
      yoke::break_();
    });
    const var<sphere> ball = scene[found.object];
    filter *= ball.surface.colour;
    yoke::if_(ball.surface.kind == finish::lamp, [&] {
      light = filter;
      yoke::break_();
    });
    path.origin += found.distance * path.direction;
    const f32x3 normal = normalize(path.origin - ball.centre);
    const f32x3 mirrored = path.direction - 2 * dot(path.direction, normal) * normal;
    const f32x3 scattered = normal + any_direction(random);
    path.direction = normalize(select(ball.surface.kind == finish::metal, mirrored, scattered));
  });
  return light;
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr int height = 240;
  constexpr int width = 400;
  const std::string file = argc > 1 ? argv[1] : "spheres.ppm";
  const int samples = argc > 2 ? std::stoi(argv[2]) : 256;
  if (samples < 1) throw std::invalid_argument("A pixel needs at least one sample.");

  const std::vector<sphere> scene{{{0, -200, 0}, 200, {{0.5F, 0.5F, 0.5F}, finish::matte}},
                                  {{-2.1F, 1, 0}, 1, {{0.8F, 0.15F, 0.1F}, finish::matte}},
                                  {{0, 1, 0.8F}, 1, {{0.9F, 0.9F, 0.9F}, finish::metal}},
                                  {{2.1F, 1, 0}, 1, {{0.9F, 0.65F, 0.2F}, finish::metal}},
                                  {{0.7F, 0.35F, -1.4F}, 0.35F, {{0.1F, 0.5F, 0.2F}, finish::matte}},
                                  {{-0.7F, 0.3F, -1.3F}, 0.3F, {{6, 5, 3}, finish::lamp}}};
  const float3 eye{0, 1.3F, -6};

  std::vector<yoke::vec<std::uint8_t, 3>> pixels(std::size_t{height} * width);
  const yoke::view2 picture{pixels, height, width};
  const yoke::report report = yoke::parallel_for(yoke::range2{height, width}, [&](auto row, auto col) {
    yoke::random_stream random(1, row * width + col);
    f32x3 sum;
    yoke::for_(0, samples, [&](auto /*sample*/) {
      const f32 x = col - width / 2 + random.uniform<float>();
      const f32 y = height / 2 - row - random.uniform<float>();
      sum += light_along({eye, normalize(f32x3{x, y, 1.4F * height})}, scene, random);
    });
    picture(row, col) = 255 * sqrt(min(sum / samples, 1.0F));
  });

  std::ofstream out(file, std::ios::binary);
  out << "P6\n" << width << ' ' << height << "\n255\n";
  out.write(reinterpret_cast<const char*>(pixels.data()), std::ssize(pixels) * 3);
  if (!out.flush()) throw std::runtime_error("Cannot write " + file + '.');
  std::cout << to_string(report) << "wrote " << file << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
