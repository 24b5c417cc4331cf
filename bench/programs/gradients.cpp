// Conjugate gradients for Poisson's equation on a square with a border of zeros, in doubles.

#include <oneapi/tbb/parallel_reduce.h>

#include "programs/programs.hpp"

namespace bench {
namespace {

namespace gradients {

constexpr std::int64_t inner = 1000;
constexpr std::int64_t pitch = inner + 2;
constexpr std::int64_t cells = pitch * pitch;
constexpr int steps = 50;

template <class Array>
struct solver {
  Array solution = Array(cells);
  Array residual = Array(cells);
  Array direction = Array(cells);
  Array image = Array(cells);  ///< Of the direction, under the matrix.
};

void with_yoke(solver<yoke::buffer<double>>& s, const yoke::buffer<double>& sources) {
  const yoke::range2 inside{yoke::range{1, inner + 1}, yoke::range{1, inner + 1}};
  double error = yoke::parallel_reduce(cells, yoke::sum, [&](auto at) {
    s.solution[at] = 0;
    s.direction[at] = s.residual[at] = sources[at];
    return sources[at] * sources[at];
  });
  for (int done = 0; done < steps; ++done) {
    const double stride = error / yoke::parallel_reduce(inside, yoke::sum, [&](auto y, auto x) {
                            const auto& d = s.direction;
                            const auto at = y * pitch + x;
                            s.image[at] = 4 * d[at] - d[at - pitch] - d[at - 1] - d[at + 1] - d[at + pitch];
                            return s.image[at] * d[at];
                          });
    const double before = std::exchange(error, yoke::parallel_reduce(cells, yoke::sum, [&](auto at) {
                                          s.solution[at] += stride * s.direction[at];
                                          s.residual[at] -= stride * s.image[at];
                                          return s.residual[at] * s.residual[at];
                                        }));
    yoke::parallel_for(cells, [&](auto at) { s.direction[at] = s.residual[at] + error / before * s.direction[at]; });
  }
}

/// The sum of `term(cell)` over the inside, in whatever order vectorises.
template <class Term>
double sum_inside(const Term& term) {
  const auto add_rows = [&](const tbb::blocked_range<std::int64_t>& rows, double total) {
    const Term own = term;
    for (std::int64_t y = rows.begin(); y < rows.end(); ++y) {
#pragma omp simd reduction(+ : total) simdlen(16)
      for (std::int64_t at = y * pitch + 1; at <= y * pitch + inner; ++at) total += own(at);
    }
    return total;
  };
  return tbb::parallel_reduce(tbb::blocked_range<std::int64_t>(1, inner + 1), 0.0, add_rows, std::plus());
}

void with_cpp(solver<std::vector<double>>& s, const std::vector<double>& sources) {
  double* const solution = s.solution.data();
  double* const residual = s.residual.data();
  double* const d = s.direction.data();
  double* const image = s.image.data();
  double error = sum_inside([=, given = sources.data()](std::int64_t at) {
    solution[at] = 0;
    d[at] = residual[at] = given[at];
    return given[at] * given[at];
  });
  for (int done = 0; done < steps; ++done) {
    const double stride = error / sum_inside([=](std::int64_t at) {
                            const double own = d[at];
                            return own * (image[at] = 4 * own - d[at - pitch] - d[at - 1] - d[at + 1] - d[at + pitch]);
                          });
    const double before = std::exchange(error, sum_inside([=](std::int64_t at) {
                                          solution[at] += stride * d[at];
                                          const double left = residual[at] -= stride * image[at];
                                          return left * left;
                                        }));
    in_parallel(0, cells, pitch, [=, kept = error / before](int from, int to) {
      for (int at = from; at < to; ++at) d[at] = residual[at] + kept * d[at];
    });
  }
}

}  // namespace gradients
}  // namespace

void time_gradients(int rounds) {
  using namespace gradients;
  std::vector<double> sources = random_elements<double>();
  sources.resize(cells);
  for (std::int64_t k = 0; k < pitch; ++k) {
    for (const std::int64_t at : {k, k * pitch, k * pitch + pitch - 1, cells - 1 - k})
      sources[static_cast<std::size_t>(at)] = 0;
  }
  const yoke::buffer own_sources(sources);
  solver<yoke::buffer<double>> own;
  solver<std::vector<double>> peer;
  duel(
      "Conjugate gradients", rounds, [&] { with_yoke(own, own_sources); }, [&] { with_cpp(peer, sources); },
      [&] { return part_unlike(own.solution.to_vector(), peer.solution, 1e-4) == 0; });
}

}  // namespace bench
