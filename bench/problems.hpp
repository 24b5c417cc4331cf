#pragma once

// The suite's data. Every contender solves the same problems, from and into the same host memory.

#include <cstddef>
#include <vector>

namespace bench {

/// y = a x + y.
struct saxpy {
  saxpy();
  std::vector<float>& result() { return y; }

  int n = 1 << 26;
  float a = 0.5F;
  std::vector<float> x, y;
};

/// The steps until each point of [-2, 1] × [-1.5, 1.5] escapes.
struct mandelbrot {
  mandelbrot();
  std::vector<int>& result() { return steps; }

  int side = 2048;
  int limit = 256;
  float scale = 3.0F / 2048;
  std::vector<int> steps;
};

/// The prices of European calls, with Abramowitz and Stegun's approximation 26.2.17 of the normal distribution.
struct black_scholes {
  black_scholes();
  std::vector<float>& result() { return call; }

  int n = 1 << 22;
  float rate = 0.02F;
  float volatility = 0.3F;
  std::vector<float> spot, strike, years, call;
};

/// Every body's acceleration by every other: all x, then all y, then all z.
struct nbody {
  nbody();
  std::vector<float>& result() { return acceleration; }

  int n = 8192;
  float softening = 0.01F;
  std::vector<float> x, y, z, mass, acceleration;
};

/// The mean of each interior cell and its four neighbours. The grids have a border of one cell.
struct stencil {
  stencil();
  std::vector<float>& result() { return out; }

  int side = 8192;
  std::vector<float> in, out;
};

/// y = A x, for compressed rows of 4 to 28 entries near the diagonal.
struct spmv {
  spmv();
  std::vector<float>& result() { return y; }

  int rows = 1 << 21;
  std::vector<int> starts, columns;
  std::vector<float> values, x, y;
};

/// C = A B, square and row-major.
struct matmul {
  matmul();
  std::vector<float>& result() { return c; }

  int n = 1024;
  std::vector<float> a, b, c;
};

/// One way of solving them all.
class contender {
 public:
  virtual ~contender() = default;
  virtual void solve(saxpy& p) = 0;
  virtual void solve(mandelbrot& p) = 0;
  virtual void solve(black_scholes& p) = 0;
  virtual void solve(nbody& p) = 0;
  virtual void solve(stencil& p) = 0;
  virtual void solve(spmv& p) = 0;
  virtual void solve(matmul& p) = 0;
};

}  // namespace bench
