// The suite as a user would write it, with no blocking or other tuning by hand.

#include "suite/kernels.hpp"

#include <yoke/yoke.hpp>

namespace suite {
namespace {

using yoke::f32;
using yoke::view;

f32 normal_distribution(const f32& d) {
  const f32 k = 1.0F / (1.0F + 0.2316419F * abs(d));
  const f32 series =
      k * (0.31938153F + k * (-0.356563782F + k * (1.781477937F + k * (-1.821255978F + k * 1.330274429F))));
  const f32 tail = 0.39894228F * exp(-0.5F * d * d) * series;
  return select(d > 0.0F, 1.0F - tail, tail);
}

}  // namespace

yoke::report solve(saxpy& p, const yoke::options& settings) {
  const view x{p.x};
  const view y{p.y};
  return yoke::parallel_for(p.n, [&](auto i) { y[i] = p.a * x[i] + y[i]; }, settings);
}

yoke::report solve(mandelbrot& p, const yoke::options& settings) { return solve_rows(p, 0, p.side, settings); }

yoke::report solve_rows(mandelbrot& p, int first, int last, const yoke::options& settings) {
  const view steps{p.steps};
  const auto kernel = [&](auto nth, auto col) {
    const auto row = first + nth;
    const f32 cx = yoke::cast<float>(col) * p.scale - 2.0F;
    const f32 cy = yoke::cast<float>(row) * p.scale - 1.5F;
    f32 zx = 0.0F;
    f32 zy = 0.0F;
    yoke::i32 k = 0;
    yoke::while_([&] { return k < p.limit && zx * zx + zy * zy < 4.0F; },
                 [&] {
                   const f32 t = zx * zx - zy * zy + cx;
                   zy = 2.0F * zx * zy + cy;
                   zx = t;
                   k += 1;
                 });
    steps[row * p.side + col] = k;
  };
  return yoke::parallel_for(yoke::range2{last - first, p.side}, kernel, settings);
}

yoke::report solve(black_scholes& p, const yoke::options& settings) {
  const view spot{p.spot};
  const view strike{p.strike};
  const view years{p.years};
  const view call{p.call};
  const auto kernel = [&](auto i) {
    const f32 spread = p.volatility * sqrt(years[i]);
    const f32 d = (log(spot[i] / strike[i]) + (p.rate + 0.5F * p.volatility * p.volatility) * years[i]) / spread;
    call[i] = spot[i] * normal_distribution(d) - strike[i] * exp(-p.rate * years[i]) * normal_distribution(d - spread);
  };
  return yoke::parallel_for(p.n, kernel, settings);
}

yoke::report solve(nbody& p, const yoke::options& settings) {
  const view x{p.x};
  const view y{p.y};
  const view z{p.z};
  const view mass{p.mass};
  const view acceleration{p.acceleration};
  const auto kernel = [&](auto i) {
    f32 ax;
    f32 ay;
    f32 az;
    yoke::for_(0, p.n, [&](auto j) {
      const f32 dx = x[j] - x[i];
      const f32 dy = y[j] - y[i];
      const f32 dz = z[j] - z[i];
      const f32 square = dx * dx + dy * dy + dz * dz + p.softening;
      const f32 pull = mass[j] / (square * sqrt(square));
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    });
    acceleration[i] = ax;
    acceleration[p.n + i] = ay;
    acceleration[2 * p.n + i] = az;
  };
  return yoke::parallel_for(p.n, kernel, settings);
}

yoke::report solve(stencil& p, const yoke::options& settings) {
  const view in{p.in};
  const view out{p.out};
  const auto kernel = [&](auto row, auto col) {
    const auto at = row * p.side + col;
    out[at] = 0.2F * (in[at] + in[at - 1] + in[at + 1] + in[at - p.side] + in[at + p.side]);
  };
  const yoke::range inside{1, p.side - 1};
  return yoke::parallel_for(yoke::range2{inside, inside}, kernel, settings);
}

yoke::report solve(spmv& p, const yoke::options& settings) {
  const view starts{p.starts};
  const view columns{p.columns};
  const view values{p.values};
  const view x{p.x};
  const view y{p.y};
  const auto kernel = [&](auto row) {
    f32 sum;
    yoke::for_(starts[row], starts[row + 1], [&](auto k) { sum += values[k] * x[columns[k]]; });
    y[row] = sum;
  };
  return yoke::parallel_for(p.rows, kernel, settings);
}

yoke::report solve(matmul& p, const yoke::options& settings) {
  const view a{p.a};
  const view b{p.b};
  const view c{p.c};
  const auto kernel = [&](auto row, auto col) {
    f32 sum;
    yoke::for_(0, p.n, [&](auto k) { sum += a[row * p.n + k] * b[k * p.n + col]; });
    c[row * p.n + col] = sum;
  };
  return yoke::parallel_for(yoke::range2{p.n, p.n}, kernel, settings);
}

}  // namespace suite
