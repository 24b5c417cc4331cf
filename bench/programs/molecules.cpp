// Atoms under a Lennard-Jones force in a periodic cube. Each step sorts them into cells as wide as the force's reach.

#include <numeric>

#include "programs/programs.hpp"

namespace bench::molecules {
namespace {

using float3 = yoke::vec<float, 3>;

struct atom {
  float3 place, speed;
};
YOKE_STRUCT(atom, place, speed);

constexpr int per_edge = 46;
constexpr int atoms = per_edge * per_edge * per_edge;
constexpr float edge = 1.1F * per_edge;
constexpr float reach = 2.5F;
constexpr int grid = static_cast<int>(edge / reach);
constexpr int cells = grid * grid * grid;
constexpr float interval = 0.002F;
constexpr int steps = 4;

/// The force between two atoms over their distance, from the square of that.
template <class Real>
Real repulsion(const Real& squared) {
  const Real inverse = 1 / squared;
  const Real sixth = inverse * inverse * inverse;
  return 48 * inverse * sixth * (sixth - 0.5F);
}

/// Atoms keep their numbers. `places` has theirs in the order of the cells.
struct in_yoke {
  using int3 = yoke::vec<yoke::i32, 3>;

  static int3 cell_of(const yoke::var<float3>& place) {
    return componentwise([](const auto& x) { return clamp(yoke::cast<int>(x * (grid / edge)), 0, grid - 1); }, place);
  }

  static yoke::i32 number_of(const int3& cell) { return (cell.z * grid + cell.y) * grid + cell.x; }

  [[nodiscard]] yoke::var<float3> force_at(const yoke::var<float3>& here, const int3& home) const {
    yoke::var<float3> force;
    yoke::for_(0, 27, [&](auto side) {
      const int3 near = home + yoke::vec{side % 3, side / 3 % 3, side / 9} - 1;
      const int3 cell = componentwise([](const auto& x) { return (x + grid) % grid; }, near);
      const yoke::var<float3> image = here + (cell - near) * (edge / grid);
      yoke::for_(starts[number_of(cell)], starts[number_of(cell) + 1], [&](auto other) {
        const auto apart = image - places[other];
        const yoke::f32 squared = dot(apart, apart);
        force += apart * select(squared > 0 && squared < reach * reach, repulsion(squared), 0.0F);
      });
    });
    return force;
  }

  /// A team's members have the same neighbours, so each of those is read once for all.
  void find_forces_in_teams() {
    constexpr int members = 8;
    yoke::parallel_for(yoke::teams{yoke::range3{grid, grid, grid}, members}, [&](auto team, auto z, auto y, auto x) {
      const int3 home{x, y, z};
      const yoke::i32 end = starts[number_of(home) + 1];
      yoke::for_(starts[number_of(home)], end, members, [&](auto first) {
        team.each([&](auto member) {
          const yoke::var<float3> force = force_at(places[min(first + member, end - 1)], home);
          yoke::if_(first + member < end, [&] { forces[first + member] = force; });
        });
      });
    });
  }

  void step(bool has_teams) {
    yoke::fill(counts, 0);
    yoke::parallel_for(atoms, [&](auto k) {
      keys[k] = number_of(cell_of(all[k].place));
      order[k] = k;
      atomic_add(counts[keys[k]], 1);
    });
    yoke::exclusive_scan(counts, starts, yoke::sum);
    yoke::sort_by_key(keys, order);
    yoke::parallel_for(atoms, [&](auto k) { places[k] = all[order[k]].place; });
    if (has_teams) {
      find_forces_in_teams();
    } else {
      yoke::parallel_for(atoms, [&](auto k) { forces[k] = force_at(places[k], cell_of(places[k])); });
    }
    yoke::parallel_for(atoms, [&](auto k) {
      auto& moved = all[order[k]];
      moved.speed += interval * forces[k];
      moved.place =
          componentwise([](const auto& x) { return x - edge * floor(x / edge); }, moved.place + interval * moved.speed);
    });
  }

  yoke::buffer<atom> all{atoms};
  yoke::buffer<float3> places{atoms};
  yoke::buffer<float3> forces{atoms};
  yoke::buffer<int> keys{atoms};
  yoke::buffer<int> order{atoms};
  yoke::buffer<int> counts{cells + 1};
  yoke::buffer<int> starts{cells + 1};
};

/// A cell's neighbours are copied side by side, so that each of its atoms has one long loop that vectorises.
struct in_cpp {
  struct neighbours {
    std::vector<float> x, y, z;
  };

  static std::size_t cell_of(const float3& place) {
    const auto along = [](float x) { return std::clamp(static_cast<int>(x * (grid / edge)), 0, grid - 1); };
    return static_cast<std::size_t>((std::int64_t{along(place.z)} * grid + along(place.y)) * grid + along(place.x));
  }

  void sort() {
    starts.assign(cells + 2, 0);
    for (const atom& one : all) ++starts[cell_of(one.place) + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::size_t k = 0; k < atoms; ++k) {
      const std::size_t at = starts[cell_of(all[k].place) + 1]++;
      order[at] = k;
      places[at] = all[k].place;
    }
  }

  void gather(int home, neighbours& into) const {
    for (auto* list : {&into.x, &into.y, &into.z}) list->clear();
    for (int side = 0; side < 27; ++side) {
      const auto near =
          yoke::vec{home % grid + side % 3, home / grid % grid + side / 3 % 3, home / grid / grid + side / 9} - 1;
      const yoke::vec cell{(near.x + grid) % grid, (near.y + grid) % grid, (near.z + grid) % grid};
      const auto shift = [](int by) { return static_cast<float>(by) * (edge / grid); };
      const float3 offset{shift(near.x - cell.x), shift(near.y - cell.y), shift(near.z - cell.z)};
      const auto at = static_cast<std::size_t>((std::int64_t{cell.z} * grid + cell.y) * grid + cell.x);
      for (std::size_t k = starts[at]; k < starts[at + 1]; ++k) {
        into.x.push_back(places[k].x + offset.x);
        into.y.push_back(places[k].y + offset.y);
        into.z.push_back(places[k].z + offset.z);
      }
    }
  }

  static float3 force_at(float3 here, const neighbours& others) {
    float x = 0;
    float y = 0;
    float z = 0;
    const std::size_t count = others.x.size();
#pragma omp simd reduction(+ : x, y, z)
    for (std::size_t k = 0; k < count; ++k) {
      const float dx = here.x - others.x[k];
      const float dy = here.y - others.y[k];
      const float dz = here.z - others.z[k];
      const float squared = dx * dx + dy * dy + dz * dz;
      const float strength = repulsion(squared);
      const float scale = squared > 0 && squared < reach * reach ? strength : 0;
      x += scale * dx;
      y += scale * dy;
      z += scale * dz;
    }
    return {x, y, z};
  }

  void step() {
    sort();
    in_parallel(0, cells, 1, [&](int from, int to) {
      neighbours others;
      for (int cell = from; cell < to; ++cell) {
        gather(cell, others);
        for (std::size_t k = starts[static_cast<std::size_t>(cell)]; k < starts[static_cast<std::size_t>(cell) + 1];
             ++k) {
          atom& moved = all[order[k]];
          moved.speed += interval * force_at(places[k], others);
          moved.place = componentwise([](float x) { return x - edge * std::floor(x / edge); },
                                      moved.place + interval * moved.speed);
        }
      }
    });
  }

  std::vector<atom> all;
  std::vector<float3> places = std::vector<float3>(atoms);
  std::vector<std::size_t> order = std::vector<std::size_t>(atoms);
  std::vector<std::size_t> starts{};
};

std::vector<float> speeds_of(const std::vector<atom>& all) {
  std::vector<float> speeds;
  for (const atom& one : all) speeds.insert(speeds.end(), {one.speed.x, one.speed.y, one.speed.z});
  return speeds;
}

/// A shaken lattice.
std::vector<atom> some_atoms() {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<atom> all(atoms);
  for (int k = 0; atom & one : all) {
    const yoke::vec site{k % per_edge, k / per_edge % per_edge, k / per_edge / per_edge};
    one.place =
        componentwise([&](int at) { return 1.1F * static_cast<float>(at) + 0.55F + 0.03F * normal(random); }, site);
    one.speed = {normal(random), normal(random), normal(random)};
    ++k;
  }
  return all;
}

}  // namespace
}  // namespace bench::molecules

void bench::time_molecules(int rounds) {
  using namespace molecules;
  const std::vector<atom> start = some_atoms();
  in_yoke own;
  in_cpp peer{start};
  const auto with_cpp = [&] {
    peer.all = start;
    for (int done = 0; done < steps; ++done) peer.step();
  };
  for (const bool has_teams : {false, true}) {
    const auto with_yoke = [&] {
      own.all.write(0, start);
      for (int done = 0; done < steps; ++done) own.step(has_teams);
    };
    duel(has_teams ? "The same, with a team for each cell" : "Molecular dynamics", rounds, with_yoke, with_cpp,
         [&] { return part_unlike(speeds_of(own.all.to_vector()), speeds_of(peer.all), 1e-3) == 0; });
  }
}
