// Built once for each build of suite.ispc, with CONTENDER as the factory's name.

#include "contenders.hpp"
#include "in_parallel.hpp"

#define JOIN(prefix, name) prefix##_##name
#define EXPAND(prefix, name) JOIN(prefix, name)
#define ENTRY(name) EXPAND(CONTENDER, name)

extern "C" {
void ENTRY(saxpy)(int, int, float, const float*, float*);
void ENTRY(mandelbrot)(int, int, int, int, float, int*);
void ENTRY(black_scholes)(int, int, float, float, const float*, const float*, const float*, float*);
void ENTRY(nbody)(int, int, int, float, const float*, const float*, const float*, const float*, float*);
void ENTRY(stencil)(int, int, int, const float*, float*);
void ENTRY(spmv)(int, int, const int*, const int*, const float*, const float*, float*);
void ENTRY(matmul)(int, int, int, const float*, const float*, float*);
}

namespace bench {
namespace {

/// Tasks are whole vectors, so that none ends in a masked tail.
constexpr int lanes = 32;

template <class Entry, class... Arguments>
void run(int first, int last, int unit, Entry entry, Arguments... arguments) {
  in_parallel(first, last, unit, [&](int from, int to) { entry(from, to, arguments...); });
}

class ispc_contender final : public contender {
 public:
  void solve(saxpy& p) override { run(0, p.n, lanes, ENTRY(saxpy), p.a, p.x.data(), p.y.data()); }
  void solve(mandelbrot& p) override { run(0, p.side, 1, ENTRY(mandelbrot), p.side, p.limit, p.scale, p.steps.data()); }
  void solve(black_scholes& p) override {
    run(0, p.n, lanes, ENTRY(black_scholes), p.rate, p.volatility, p.spot.data(), p.strike.data(), p.years.data(),
        p.call.data());
  }
  void solve(nbody& p) override {
    run(0, p.n, lanes, ENTRY(nbody), p.n, p.softening, p.x.data(), p.y.data(), p.z.data(), p.mass.data(),
        p.acceleration.data());
  }
  void solve(stencil& p) override { run(1, p.side - 1, 1, ENTRY(stencil), p.side, p.in.data(), p.out.data()); }
  void solve(spmv& p) override {
    run(0, p.rows, 1, ENTRY(spmv), p.starts.data(), p.columns.data(), p.values.data(), p.x.data(), p.y.data());
  }
  void solve(matmul& p) override { run(0, p.n, 32, ENTRY(matmul), p.n, p.a.data(), p.b.data(), p.c.data()); }
};

}  // namespace

std::unique_ptr<contender> CONTENDER() { return std::make_unique<ispc_contender>(); }

}  // namespace bench
