// Registers each problem with each contender, as PROBLEM/CONTENDER. A contender whose answer is wrong is not timed.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <chrono>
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
    return list;
  }();
  return *all;
}

std::array<entrant, 3>& opencl_entrants() {
  static auto* const all = new std::array<entrant, 3>{{
      {"yoke_opencl", [] { return with_opencl(false) ? with_yoke("opencl:0") : nullptr; }},
      {"opencl_no_fma", [] { return with_opencl(false); }},
      {"opencl", [] { return with_opencl(true); }},
  }};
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

/// The problem's one instance, or null if the entrant cannot be timed on it.
template <class Problem>
Problem* prepare(benchmark::State& state, entrant& who) {
  static Problem problem;
  static std::map<const entrant*, bool> right;
  if (!who.made) who.made = who.make();
  // The check is also the warm-up, in which code is compiled.
  if (!right.contains(&who)) right[&who] = who.made && solves(*who.made, problem);
  if (right[&who]) return &problem;
  state.SkipWithError(who.made ? "wrong result" : "no OpenCL device");
  return nullptr;
}

template <class Problem>
void measure(benchmark::State& state, entrant* who) {
  auto* problem = prepare<Problem>(state, *who);
  while (problem != nullptr && state.KeepRunning()) who->made->solve(*problem);
}

/// Differences of a few percent are lost in a machine's drift, so these run back to back, in an order that rotates.
/// The time is Yoke's, and each peer has a counter with Yoke's time over its own.
template <class Problem>
void measure_on_opencl(benchmark::State& state) {
  std::array<entrant, 3>& all = opencl_entrants();
  Problem* problem = nullptr;
  for (entrant& who : all) {
    problem = prepare<Problem>(state, who);
    if (problem == nullptr) return;
  }
  static std::size_t turn = 0;
  std::array<double, 3> seconds{};
  for (++turn; state.KeepRunning(); state.SetIterationTime(seconds[0])) {
    for (std::size_t k = turn; k < turn + all.size(); ++k) {
      const auto start = std::chrono::steady_clock::now();
      all[k % all.size()].made->solve(*problem);
      seconds[k % all.size()] = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
  }
  for (std::size_t k = 1; k < all.size(); ++k) state.counters[all[k].name] = seconds[0] / seconds[k];
}

template <class Problem>
void add(const std::string& name) {
  for (entrant& who : entrants()) {
    benchmark::RegisterBenchmark((name + "/" + who.name).c_str(), measure<Problem>, &who)
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::RegisterBenchmark((name + "/yoke_opencl").c_str(), measure_on_opencl<Problem>)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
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
