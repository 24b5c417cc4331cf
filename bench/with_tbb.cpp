// Built once for each set of flags, with CONTENDER as the factory's name. The loops are written so that a compiler can
// vectorise them wherever the flags allow it.

#include <algorithm>
#include <cmath>

#include "contenders.hpp"
#include "in_parallel.hpp"

namespace bench {
namespace {

float normal_distribution(float d) {
  const float k = 1.0F / (1.0F + 0.2316419F * std::abs(d));
  const float series =
      k * (0.31938153F + k * (-0.356563782F + k * (1.781477937F + k * (-1.821255978F + k * 1.330274429F))));
  const float tail = 0.39894228F * std::exp(-0.5F * d * d) * series;
  return d > 0.0F ? 1.0F - tail : tail;
}

class tbb_contender final : public contender {
 public:
  void solve(saxpy& p) override {
    in_parallel(0, p.n, 1, [&](int from, int to) {
      const float a = p.a;
      const float* x = p.x.data();
      float* y = p.y.data();
      for (int i = from; i < to; ++i) y[i] = a * x[i] + y[i];
    });
  }

  void solve(mandelbrot& p) override {
    in_parallel(0, p.side, 1,
                [side = p.side, limit = p.limit, scale = p.scale, steps = p.steps.data()](int from, int to) {
                  for (int row = from; row < to; ++row) {
                    for (int col = 0; col < side; ++col) {
                      const float cx = static_cast<float>(col) * scale - 2.0F;
                      const float cy = static_cast<float>(row) * scale - 1.5F;
                      int k = 0;
                      for (float zx = 0, zy = 0; k < limit && zx * zx + zy * zy < 4.0F; ++k) {
                        const float t = zx * zx - zy * zy + cx;
                        zy = 2.0F * zx * zy + cy;
                        zx = t;
                      }
                      steps[row * side + col] = k;
                    }
                  }
                });
  }

  void solve(black_scholes& p) override {
    in_parallel(0, p.n, 1, [&](int from, int to) {
      const float rate = p.rate;
      const float volatility = p.volatility;
      const float* spot = p.spot.data();
      const float* strike = p.strike.data();
      const float* years = p.years.data();
      float* call = p.call.data();
      for (int i = from; i < to; ++i) {
        const float spread = volatility * std::sqrt(years[i]);
        const float d = (std::log(spot[i] / strike[i]) + (rate + 0.5F * volatility * volatility) * years[i]) / spread;
        call[i] =
            spot[i] * normal_distribution(d) - strike[i] * std::exp(-rate * years[i]) * normal_distribution(d - spread);
      }
    });
  }

  void solve(nbody& p) override {
    in_parallel(0, p.n, 1, [&](int from, int to) {
      const float* x = p.x.data();
      const float* y = p.y.data();
      const float* z = p.z.data();
      const float* mass = p.mass.data();
      float* acceleration = p.acceleration.data();
      for (int i = from; i < to; ++i) {
        float ax = 0;
        float ay = 0;
        float az = 0;
        for (int j = 0; j < p.n; ++j) {
          const float dx = x[j] - x[i];
          const float dy = y[j] - y[i];
          const float dz = z[j] - z[i];
          const float square = dx * dx + dy * dy + dz * dz + p.softening;
          const float pull = mass[j] / (square * std::sqrt(square));
          ax += dx * pull;
          ay += dy * pull;
          az += dz * pull;
        }
        acceleration[i] = ax;
        acceleration[p.n + i] = ay;
        acceleration[2 * p.n + i] = az;
      }
    });
  }

  void solve(stencil& p) override {
    in_parallel(1, p.side - 1, 1, [side = p.side, in = p.in.data(), out = p.out.data()](int from, int to) {
      for (int row = from; row < to; ++row) {
        for (int at = row * side + 1; at < (row + 1) * side - 1; ++at) {
          out[at] = 0.2F * (in[at] + in[at - 1] + in[at + 1] + in[at - side] + in[at + side]);
        }
      }
    });
  }

  void solve(spmv& p) override {
    in_parallel(0, p.rows, 1, [&](int from, int to) {
      const int* starts = p.starts.data();
      const int* columns = p.columns.data();
      const float* values = p.values.data();
      const float* x = p.x.data();
      float* y = p.y.data();
      for (int row = from; row < to; ++row) {
        float sum = 0;
        for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
        y[row] = sum;
      }
    });
  }

  // The order of loops that walks both B and C along their rows.
  void solve(matmul& p) override {
    in_parallel(0, p.n, 1, [n = std::ptrdiff_t{p.n}, a = p.a.data(), b = p.b.data(), c = p.c.data()](int from, int to) {
      for (int row = from; row < to; ++row) {
        float* __restrict sums = c + row * n;
        std::fill_n(sums, n, 0.0F);
        for (int k = 0; k < n; ++k) {
          const float factor = a[row * n + k];
          for (int col = 0; col < n; ++col) sums[col] += factor * b[k * n + col];
        }
      }
    });
  }
};

}  // namespace

std::unique_ptr<contender> CONTENDER() { return std::make_unique<tbb_contender>(); }

}  // namespace bench
