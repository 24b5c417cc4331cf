// Floyd and Warshall's shortest paths between all pairs of a complete graph, from one matrix to another.

#include "programs/programs.hpp"

namespace bench {
namespace {

namespace shortest {

constexpr int towns = 1000;

void with_yoke(yoke::buffer<float>& known, yoke::buffer<float>& better) {
  yoke::batch([&] {
    for (int via = 0; via < towns; ++via) {
      yoke::parallel_for(yoke::range2{towns, towns}, [&](auto from, auto to) {
        better[from * towns + to] = min(known[from * towns + to], known[from * towns + via] + known[via * towns + to]);
      });
      std::swap(known, better);
    }
  });
}

void with_cpp(std::vector<float>& known, std::vector<float>& better) {
  // Each thread gets the same rows again, which are in its cache.
  tbb::affinity_partitioner same_rows;
  for (std::size_t via = 0; via < towns; ++via) {
    const auto improve = [&](std::size_t from) {
      const float* direct = &known[from * towns];
      const float* onward = &known[via * towns];
      float* result = &better[from * towns];
      const float first_leg = direct[via];
#pragma omp simd
      for (std::size_t to = 0; to < towns; ++to) {
        const float through = first_leg + onward[to];
        const float before = direct[to];
        result[to] = through < before ? through : before;
      }
    };
    tbb::parallel_for(std::size_t{0}, std::size_t{towns}, improve, same_rows);
    std::swap(known, better);
  }
}

}  // namespace shortest
}  // namespace

void time_shortest_paths(int rounds) {
  using namespace shortest;
  std::vector<float> roads = random_elements<float>();
  roads.resize(std::size_t{towns} * towns);
  for (std::size_t k = 0; k < roads.size(); k += towns + 1) roads[k] = 0;
  yoke::buffer own(roads);
  yoke::buffer own_next(roads);
  std::vector<float> peer = roads;
  std::vector<float> peers_next = roads;
  duel(
      "Floyd-Warshall", rounds, [&] { own.write(0, roads), with_yoke(own, own_next); },
      [&] { peer = roads, with_cpp(peer, peers_next); }, [&] { return own.to_vector() == peer && peer != roads; });
}

}  // namespace bench
