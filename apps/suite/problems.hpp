#pragma once

// The suite's data, in the host's memory. Each problem takes a `size`, which multiplies its work, from 10⁻⁶ to 16.

#include <cstddef>
#include <vector>

namespace suite {

/// y = a x + y.
struct saxpy {
  explicit saxpy(double size = 1);
  std::vector<float>& result() { return y; }

  int n;
  float a = 0.5F;
  std::vector<float> x, y;
};

/// The steps until each point of [-2, 1] × [-1.5, 1.5] escapes.
struct mandelbrot {
  explicit mandelbrot(double size = 1);
  std::vector<int>& result() { return steps; }

  int side;
  int limit = 256;
  float scale;
  std::vector<int> steps;
};

/// The prices of European calls, with Abramowitz and Stegun's approximation 26.2.17 of the normal distribution.
struct black_scholes {
  explicit black_scholes(double size = 1);
  std::vector<float>& result() { return call; }

  int n;
  float rate = 0.02F;
  float volatility = 0.3F;
  std::vector<float> spot, strike, years, call;
};

/// Every body's acceleration by every other: all x, then all y, then all z.
struct nbody {
  explicit nbody(double size = 1);
  std::vector<float>& result() { return acceleration; }

  int n;
  float softening = 0.01F;
  std::vector<float> x, y, z, mass, acceleration;
};

/// The mean of each interior cell and its four neighbours. The grids have a border of one cell.
struct stencil {
  explicit stencil(double size = 1);
  std::vector<float>& result() { return out; }

  int side;
  std::vector<float> in, out;
};

/// y = A x, for compressed rows of 4 to 28 entries near the diagonal.
struct spmv {
  explicit spmv(double size = 1);
  std::vector<float>& result() { return y; }

  int rows;
  std::vector<int> starts, columns;
  std::vector<float> values, x, y;
};

/// C = A B, square and row-major.
struct matmul {
  explicit matmul(double size = 1);
  std::vector<float>& result() { return c; }

  int n;
  std::vector<float> a, b, c;
};

}  // namespace suite
