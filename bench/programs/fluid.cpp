// Lattice Boltzmann with nine directions: a flow on a torus, round a disc that bounces it back.

#include "programs/programs.hpp"

namespace bench {
namespace {

namespace fluid {

// A side that is a power of two would put all nine planes on the same lines of the cache.
constexpr int side = 1000;
constexpr int cells = side * side;
constexpr int steps = 20;
constexpr float relaxation = 1.6F;

/// Direction k moves by (k / 3 - 1, k % 3 - 1), so 8 - k is its opposite.
constexpr int directions = 9;
constexpr int down(int k) { return k / 3 - 1; }
constexpr int across(int k) { return k % 3 - 1; }
constexpr float weight(int k) { return (down(k) == 0 ? 4.0F : 1.0F) * (across(k) == 0 ? 4.0F : 1.0F) / 36; }

template <class Real>
Real at_rest(int k, const Real& density, const Real& u, const Real& v) {
  const Real along = static_cast<float>(3 * across(k)) * u + static_cast<float>(3 * down(k)) * v;
  return weight(k) * density * (1 + along + along * along / 2 - 1.5F * (u * u + v * v));
}

/// One cell's step, in plain or traced numbers: `arriving(k)` reads, and `leave(k, bounced, relaxed)` writes.
template <class Real, class Arriving, class Leave>
[[gnu::always_inline]] inline void collide(const Arriving& arriving, const Leave& leave) {
  std::array<Real, directions> flow{};
  Real density = 0;
  Real u = 0;
  Real v = 0;
#pragma GCC unroll 9
  for (int k = 0; k < directions; ++k) {
    const Real part = flow[static_cast<std::size_t>(k)] = arriving(k);
    density += part;
    u += static_cast<float>(across(k)) * part;
    v += static_cast<float>(down(k)) * part;
  }
  u /= density;
  v /= density;
#pragma GCC unroll 9
  for (int k = 0; k < directions; ++k) {
    const Real& part = flow[static_cast<std::size_t>(k)];
    leave(k, flow[static_cast<std::size_t>(8 - k)], part + relaxation * (at_rest(k, density, u, v) - part));
  }
}

void with_yoke(yoke::buffer<float>& now, yoke::buffer<float>& next, const yoke::buffer<std::uint8_t>& is_solid) {
  const auto step = [&](auto y, auto x) {
    collide<yoke::f32>(
        [&](int k) -> yoke::f32 {
          return now[k * cells + (y + side - down(k)) % side * side + (x + side - across(k)) % side];
        },
        [&](int k, const yoke::f32& bounced, const yoke::f32& relaxed) {
          next[k * cells + y * side + x] = select(is_solid[y * side + x] != 0, bounced, relaxed);
        });
  };
  yoke::batch([&] {
    for (int done = 0; done < steps; ++done) {
      yoke::parallel_for(yoke::range2{side, side}, step);
      std::swap(now, next);
    }
  });
}

/// The row's two ends are apart, so that the rest vectorises.
void step_row(const float* now, float* next, const std::uint8_t* is_solid, std::ptrdiff_t y) {
  std::array<const float*, directions> rows{};
  for (int k = 0; k < directions; ++k)
    rows[static_cast<std::size_t>(k)] = now + std::ptrdiff_t{k} * cells + (y + side - down(k)) % side * side;
  const auto step_cell = [&](std::ptrdiff_t x, auto wrap) __attribute__((always_inline)) {
    const bool bounces = is_solid[y * side + x] != 0;
    collide<float>([&](int k) { return rows[static_cast<std::size_t>(k)][wrap(x - across(k))]; },
                   [&](std::ptrdiff_t k, float bounced, float relaxed) {
                     next[k * cells + y * side + x] = bounces ? bounced : relaxed;
                   });
  };
  for (const int x : {0, side - 1}) step_cell(x, [](std::ptrdiff_t at) { return (at + side) % side; });
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (std::ptrdiff_t x = 1; x < side - 1; ++x) step_cell(x, std::identity());
}

void with_cpp(std::vector<float>& now, std::vector<float>& next, const std::vector<std::uint8_t>& is_solid) {
  for (int done = 0; done < steps; ++done) {
    in_parallel(0, side, 1, [&](int from, int to) {
      for (int y = from; y < to; ++y) step_row(now.data(), next.data(), is_solid.data(), y);
    });
    std::swap(now, next);
  }
}

}  // namespace fluid
}  // namespace

void time_fluid(int rounds) {
  using namespace fluid;
  std::vector<std::uint8_t> disc;
  disc.reserve(cells);
  for (int k = 0; k < cells; ++k)
    disc.push_back(std::hypot(k / side - side / 2, k % side - side / 3) < side / 8.0 ? 1 : 0);
  std::vector<float> peer;
  for (int k = 0; k < directions; ++k) peer.insert(peer.end(), cells, at_rest(k, 1.0F, 0.07F, 0.01F));
  std::vector<float> peers_next = peer;
  const yoke::buffer is_solid(disc);
  yoke::buffer own(peer);
  yoke::buffer own_next(peer);
  duel(
      "Lattice Boltzmann", rounds, [&] { with_yoke(own, own_next, is_solid); },
      [&] { with_cpp(peer, peers_next, disc); }, [&] { return part_unlike(own.to_vector(), peer, 1e-4) == 0; });
}

}  // namespace bench
