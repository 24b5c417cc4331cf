#include "suite/problems.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace suite {
namespace {

std::mt19937& generator() {
  static std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run has the same data.
  return random;
}

std::vector<float> uniform(int count, float low, float high) {
  std::vector<float> values(static_cast<std::size_t>(count));
  std::uniform_real_distribution<float> draw(low, high);
  std::generate(values.begin(), values.end(), [&] { return draw(generator()); });
  return values;
}

std::vector<float> zeros(int count) { return std::vector<float>(static_cast<std::size_t>(count)); }

/// A length whose `power` is in proportion to the work.
int scaled(int usual, double size, int power = 1) {
  return std::max(4, static_cast<int>(std::lround(usual * std::pow(size, 1.0 / power))));
}

}  // namespace

saxpy::saxpy(double size) : n(scaled(1 << 26, size)), x(uniform(n, 1, 2)), y(zeros(n)) {}

mandelbrot::mandelbrot(double size)
    : side(scaled(2048, size, 2)),
      scale(3.0F / static_cast<float>(side)),
      steps(static_cast<std::size_t>(side) * static_cast<std::size_t>(side)) {}

black_scholes::black_scholes(double size)
    : n(scaled(1 << 22, size)),
      spot(uniform(n, 5, 30)),
      strike(uniform(n, 1, 100)),
      years(uniform(n, 0.25F, 10)),
      call(zeros(n)) {}

nbody::nbody(double size)
    : n(scaled(8192, size, 2)),
      x(uniform(n, -1, 1)),
      y(uniform(n, -1, 1)),
      z(uniform(n, -1, 1)),
      mass(uniform(n, 1, 2)),
      acceleration(zeros(3 * n)) {}

stencil::stencil(double size) : side(scaled(8192, size, 2)), in(uniform(side * side, 0, 1)), out(zeros(side * side)) {}

spmv::spmv(double size) : rows(scaled(1 << 21, size)), starts{0}, x(uniform(rows, 0, 1)), y(zeros(rows)) {
  std::uniform_int_distribution length(4, 28);
  std::uniform_int_distribution distance(-5000, 5000);
  for (int row = 0; row < rows; ++row) {
    for (int left = length(generator()); left > 0; --left)
      columns.push_back(std::clamp(row + distance(generator()), 0, rows - 1));
    std::sort(columns.begin() + starts.back(), columns.end());
    starts.push_back(static_cast<int>(columns.size()));
  }
  values = uniform(starts.back(), 0, 1);
}

matmul::matmul(double size)
    : n(scaled(1024, size, 3)), a(uniform(n * n, 0, 1)), b(uniform(n * n, 0, 1)), c(zeros(n * n)) {}

}  // namespace suite
