// Under mpirun: a wave on a string, whose buffers stay spread over the ranks. Each step exchanges only their edges.

#include <iostream>
#include <yoke/mpi.hpp>

int main() try {
  const yoke::mpi::session job;
  constexpr int points = 1'000'000;
  yoke::buffer<int> before(points);
  yoke::buffer<int> now(points);
  yoke::parallel_for(points, [&](auto i) { before[i] = i == 499'950, now[i] = i == 499'951; });
  for (int step = 0; step < 100; ++step) {
    yoke::parallel_for(yoke::range{1, points - 1}, [&](auto i) { before[i] = now[i - 1] + now[i + 1] - before[i]; });
    std::swap(before, now);
  }
  const auto crest = yoke::parallel_reduce(points, yoke::argmax, [&](auto i) { return now[i]; });
  if (yoke::this_rank() == 0) std::cout << "the crest is at " << crest.index << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
