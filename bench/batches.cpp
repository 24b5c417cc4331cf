// Chains of kernels in a batch on the host, beside the same fused by hand, and beside ISPC kernel by kernel.

#include <oneapi/tbb/parallel_reduce.h>

#include <CLI/CLI.hpp>
#include <yoke/yoke.hpp>

#include "duel.hpp"
#include "in_parallel.hpp"
#include "one_core_each.hpp"

extern "C" {
void chains_jacobi(int, int, int, const float*, float*);
void chains_laplacian(int, int, int, const double*, double*);
double chains_dot(int, int, const double*, const double*);
void chains_add_scaled(int, int, double, const double*, double*);
void chains_scale_and_add(int, int, double, const double*, double*);
}

namespace {

using bench::duel;
using bench::in_parallel;

void element_wise(int n, int repeats, int rounds) {
  struct arrays {
    yoke::buffer<float> x, y, t, u, z;
  };
  const auto make = [&] {
    const auto one = [&] { return yoke::buffer<float>(n); };
    arrays made{one(), one(), one(), one(), one()};
    yoke::parallel_for(n, [&](auto i) { made.x[i] = made.y[i] = yoke::cast<float>(i % 1000); });
    return made;
  };
  arrays own = make();
  arrays peer = make();
  const auto chain = [&] {
    for (int k = 0; k < repeats; ++k) {
      yoke::batch([&] {
        yoke::parallel_for(n, [&](auto i) { own.t[i] = 2 * own.x[i] + own.y[i]; });
        yoke::parallel_for(n, [&](auto i) { own.u[i] = own.t[i] * own.t[i]; });
        yoke::parallel_for(n, [&](auto i) { own.u[i] += own.x[i]; });
        yoke::parallel_for(n, [&](auto i) { own.z[i] = yoke::sqrt(own.u[i]) - own.y[i]; });
      });
    }
  };
  const auto by_hand = [&] {
    for (int k = 0; k < repeats; ++k) {
      yoke::parallel_for(n, [&](auto i) {
        const yoke::f32 x = peer.x[i];
        const yoke::f32 y = peer.y[i];
        const yoke::f32 t = 2 * x + y;
        const yoke::f32 u = t * t + x;
        peer.t[i] = t;
        peer.u[i] = u;
        peer.z[i] = yoke::sqrt(u) - y;
      });
    }
  };
  duel(fmt::format("Four element-wise kernels on {} floats, {} times", n, repeats), rounds, chain, by_hand,
       [&] { return own.z.to_vector() == peer.z.to_vector(); });
}

template <class T>
yoke::buffer<T> bumpy_grid(int side) {
  yoke::buffer<T> grid(side * side);
  yoke::parallel_for(yoke::range2{{1, side - 1}, {1, side - 1}},
                     [&](auto row, auto col) { grid[row * side + col] = yoke::cast<T>((row * 31 + col * 17) % 23); });
  return grid;
}

void jacobi(int side, int steps, int rounds) {
  std::array own{bumpy_grid<float>(side), bumpy_grid<float>(side)};
  // The peer's arrays are buffers too, so that both have the same kind of pages.
  std::array peer{bumpy_grid<float>(side), bumpy_grid<float>(side)};
  const auto in_batch = [&] {
    yoke::batch([&] {
      for (int step = 0; step < steps; ++step) {
        yoke::parallel_for(yoke::range2{{1, side - 1}, {1, side - 1}}, [&](auto row, auto col) {
          const auto at = row * side + col;
          own[1][at] = 0.25F * (own[0][at - 1] + own[0][at + 1] + own[0][at - side] + own[0][at + side]);
        });
        std::swap(own[0], own[1]);
      }
    });
  };
  const auto in_ispc = [&] {
    for (int step = 0; step < steps; ++step) {
      const auto now = peer[0].read_span();
      const auto next = peer[1].write_span();
      in_parallel(1, side - 1, 1, [&](int from, int to) { chains_jacobi(from, to, side, now.data(), next.data()); });
      std::swap(peer[0], peer[1]);
    }
  };
  duel(fmt::format("Jacobi on {}² floats, {} steps", side, steps), rounds, in_batch, in_ispc,
       [&] { return own[0].to_vector() == peer[0].to_vector(); });
}

/// Poisson's equation on a square, whose border stays 0.
struct poisson {
  explicit poisson(int length) : side(length) {}

  void reset() {
    yoke::fill(x, 0);
    yoke::copy(source, r);
    yoke::copy(source, p);
  }

  double solve_in_batch(int steps) {
    double residual = 0;
    yoke::batch([&] {
      residual = yoke::parallel_reduce(n, yoke::sum, [&](auto i) { return r[i] * r[i]; });
      for (int step = 0; step < steps; ++step) {
        const yoke::range2 inside{{1, side - 1}, {1, side - 1}};
        yoke::parallel_for(inside, [&](auto row, auto col) {
          const auto at = row * side + col;
          q[at] = 4 * p[at] - p[at - 1] - p[at + 1] - p[at - side] - p[at + side];
        });
        const double alpha = residual / yoke::parallel_reduce(inside, yoke::sum, [&](auto row, auto col) {
                               return p[row * side + col] * q[row * side + col];
                             });
        yoke::parallel_for(n, [&](auto i) { x[i] += alpha * p[i]; });
        yoke::parallel_for(n, [&](auto i) { r[i] -= alpha * q[i]; });
        const double next = yoke::parallel_reduce(n, yoke::sum, [&](auto i) { return r[i] * r[i]; });
        const double beta = next / std::exchange(residual, next);
        yoke::parallel_for(n, [&](auto i) { p[i] = r[i] + beta * p[i]; });
      }
    });
    return residual;
  }

  double solve_in_ispc(int steps) {
    const std::array spans{x.write_span(), r.write_span(), p.write_span(), q.write_span()};
    double* const xs = spans[0].data();
    double* const rs = spans[1].data();
    double* const ps = spans[2].data();
    double* const qs = spans[3].data();
    const auto dot = [&](const double* a, const double* b) {
      const auto add_rows = [&](const auto& rows, double sum) {
        return sum + chains_dot(rows.begin() * side, rows.end() * side, a, b);
      };
      return tbb::parallel_reduce(tbb::blocked_range(0, side), 0.0, add_rows, std::plus());
    };
    double residual = dot(rs, rs);
    for (int step = 0; step < steps; ++step) {
      in_parallel(1, side - 1, 1, [&](int from, int to) { chains_laplacian(from, to, side, ps, qs); });
      const double alpha = residual / dot(ps, qs);
      in_parallel(0, n, side, [&](int from, int to) { chains_add_scaled(from, to, alpha, ps, xs); });
      in_parallel(0, n, side, [&](int from, int to) { chains_add_scaled(from, to, -alpha, qs, rs); });
      const double next = dot(rs, rs);
      const double beta = next / std::exchange(residual, next);
      in_parallel(0, n, side, [&](int from, int to) { chains_scale_and_add(from, to, beta, rs, ps); });
    }
    return residual;
  }

  int side;
  int n = side * side;
  yoke::buffer<double> source = bumpy_grid<double>(side);
  yoke::buffer<double> x{n}, r{n}, p{n}, q{n};
};

void conjugate_gradients(int side, int steps, int rounds) {
  poisson problem(side);
  std::array<double, 2> residuals{};
  const auto agree = [&] {
    problem.reset();
    residuals[1] = problem.solve_in_ispc(steps);
    return std::abs(residuals[0] / residuals[1] - 1) < 1e-6;
  };
  duel(
      fmt::format("Conjugate gradients on {}² doubles, {} steps", side, steps), rounds,
      [&] { residuals[0] = problem.solve_in_batch(steps); }, [&] { problem.solve_in_ispc(steps); }, agree,
      [&] { problem.reset(); });
}

int run(int argc, char** argv) {
  CLI::App app("Times chains of kernels in a batch on the host.");
  int rounds = 11;
  std::string only;
  app.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  app.add_option("--only", only)->check(CLI::IsMember({"chain", "jacobi", "gradients"}));
  CLI11_PARSE(app, argc, argv);
  setenv("YOKE_DEVICES", "host", 1);

  fmt::print("| ms | Yoke | Peer | Ratio |\n|---|---|---|---|\n");
  if (only.empty() || only == "chain") {
    element_wise(1 << 24, 1, rounds);
    element_wise(1 << 19, 100, rounds);
  }
  if (only.empty() || only == "jacobi") {
    jacobi(8192, 16, rounds);
    jacobi(4096, 32, rounds);
  }
  if (only.empty() || only == "gradients") {
    conjugate_gradients(4096, 20, rounds);
    conjugate_gradients(2048, 20, rounds);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(run, argc, argv); }
