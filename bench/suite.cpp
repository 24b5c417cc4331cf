// Registers each problem with each contender, as PROBLEM/CONTENDER. A contender whose answer is wrong is not timed.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "contenders.hpp"
#include "suite.hpp"

namespace bench {
namespace {

struct entrant {
  std::string name;
  std::function<std::unique_ptr<contender>()> make;
  std::unique_ptr<contender> made{};
};

std::vector<entrant>& entrants() {
  // Never destroyed: OpenCL drivers may be gone by then.
  static auto* const all = [] {
    auto* list = new std::vector<entrant>;
    list->push_back({"yoke", [] { return with_yoke("host"); }});
    list->push_back({"tbb", with_tbb});
    list->push_back({"tbb_fast_math", with_tbb_fast_math});
#ifdef HAVE_ISPC
    list->push_back({"ispc_no_fma/narrow", with_ispc_narrow_unfused});
    list->push_back({"ispc_no_fma/wide", with_ispc_wide_unfused});
    list->push_back({"ispc/narrow", with_ispc_narrow_fused});
    list->push_back({"ispc/wide", with_ispc_wide_fused});
#endif
    list->push_back({"yoke_opencl", [] { return with_opencl(false) ? with_yoke("opencl:0") : nullptr; }});
    list->push_back({"opencl_no_fma", [] { return with_opencl(false); }});
    list->push_back({"opencl", [] { return with_opencl(true); }});
    list->push_back({"yoke_all", [] { return with_opencl(false) ? with_yoke("all") : nullptr; }});
    return list;
  }();
  return *all;
}

template <class Problem>
auto fresh_result(contender& solver, Problem& problem) {
  std::ranges::fill(problem.result(), 0);
  solver.solve(problem);
  return problem.result();
}

/// Contenders round differently, which changes some of Mandelbrot's counts entirely, so errors are summed.
template <class Problem>
bool solves(contender& solver, Problem& problem) {
  static const auto expected = fresh_result(*with_tbb(), problem);
  const auto got = fresh_result(solver, problem);
  double error = 0;
  double size = 0;
  for (std::size_t k = 0; k < got.size(); ++k) {
    error += std::abs(static_cast<double>(got[k] - expected[k]));
    size += std::abs(static_cast<double>(expected[k]));
  }
  return error < 1e-3 * size;
}

template <class Problem>
void measure(benchmark::State& state, entrant* who) {
  static Problem problem;
  static std::map<const entrant*, bool> right;
  if (!who->made) who->made = who->make();
  if (!who->made) return state.SkipWithError("no OpenCL device");
  // The check is also the warm-up, in which code is compiled.
  if (!right.contains(who)) right[who] = solves(*who->made, problem);
  if (!right[who]) return state.SkipWithError("wrong result");
  while (state.KeepRunning()) who->made->solve(problem);
}

template <class Problem>
void add(const std::string& name) {
  for (entrant& who : entrants()) {
    benchmark::RegisterBenchmark((name + "/" + who.name).c_str(), measure<Problem>, &who)
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond);
  }
}

}  // namespace

void register_suite() {
  add<saxpy>("saxpy");
  add<mandelbrot>("mandelbrot");
  add<black_scholes>("black_scholes");
  add<nbody>("nbody");
  add<stencil>("stencil");
  add<spmv>("spmv");
  add<matmul>("matmul");
}

}  // namespace bench
