// A breadth-first search of a random graph in which a few vertices have many edges, from a queue of each level.

#include <atomic>

#include "programs/programs.hpp"

namespace bench {
namespace {

namespace search {

constexpr int vertices = 2'000'000;
constexpr int unreached = -1;

template <template <class...> class Array>
struct graph_search {
  Array<int> first_edge;
  Array<int> target;
  Array<int> depth = Array<int>(vertices);
  Array<int> frontier = Array<int>(vertices);
  Array<int> reached = Array<int>(vertices);
};

graph_search<std::vector> some_graph() {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform;
  graph_search<std::vector> graph{{0}, {}};
  for (int vertex = 0; vertex < vertices; ++vertex) {
    for (auto edges = 3 + 300 / (1 + random() % 150); edges > 0; --edges)
      graph.target.push_back(static_cast<int>(std::pow(uniform(random), 2) * vertices));
    graph.first_edge.push_back(static_cast<int>(graph.target.size()));
  }
  return graph;
}

void with_yoke(graph_search<yoke::buffer>& g) {
  yoke::buffer<int> count(1);
  yoke::fill(g.depth, unreached);
  g.depth.write_span(0, 1)[0] = 0;
  g.frontier.write_span(0, 1)[0] = 0;
  for (int level = 1, width = 1; width > 0; ++level) {
    yoke::parallel_for(width, [&](auto k) {
      const yoke::i32 vertex = g.frontier[k];
      yoke::for_(g.first_edge[vertex], g.first_edge[vertex + 1], [&](auto edge) {
        const yoke::i32 next = g.target[edge];
        yoke::if_(atomic_compare_exchange(g.depth[next], unreached, level) == unreached,
                  [&] { g.reached[atomic_add(count[0], 1)] = next; });
      });
    });
    width = std::exchange(count.write_span()[0], 0);
    std::swap(g.frontier, g.reached);
  }
}

/// It looks before it exchanges, and each task takes room in the queue once.
void with_cpp(graph_search<std::vector>& g) {
  const int* const first_edge = g.first_edge.data();
  const int* const target = g.target.data();
  int* const depths = g.depth.data();
  in_parallel(0, vertices, 1, [&](int from, int to) { std::fill(depths + from, depths + to, unreached); });
  g.depth[0] = g.frontier[0] = 0;
  for (int level = 1, width = 1; width > 0; ++level) {
    std::atomic<int> count = 0;
    in_parallel(0, width, 1, [&](int from, int to) {
      std::vector<int> found;
      for (const int vertex : std::span(g.frontier.begin() + from, g.frontier.begin() + to)) {
        for (const int next : std::span(target + first_edge[vertex], target + first_edge[vertex + 1])) {
          const std::atomic_ref depth(depths[next]);
          int seen = depth.load(std::memory_order_relaxed);
          if (seen == unreached && depth.compare_exchange_strong(seen, level)) found.push_back(next);
        }
      }
      std::ranges::copy(found, g.reached.begin() + count.fetch_add(static_cast<int>(found.size())));
    });
    width = count;
    std::swap(g.frontier, g.reached);
  }
}

}  // namespace search
}  // namespace

void time_search(int rounds) {
  using namespace search;
  graph_search<std::vector> peer = some_graph();
  graph_search<yoke::buffer> own{yoke::buffer(peer.first_edge), yoke::buffer(peer.target)};
  duel(
      "Breadth-first search", rounds, [&] { with_yoke(own); }, [&] { with_cpp(peer); },
      [&] { return own.depth.to_vector() == peer.depth && std::ranges::count(peer.depth, unreached) < vertices / 10; });
}

}  // namespace bench
