// What a launch and a build cost, apart from the kernel's work.

#include <benchmark/benchmark.h>
#include <oneapi/tbb/parallel_for.h>

#include <cstdio>
#include <cstdlib>
#include <vector>
#include <yoke/yoke.hpp>

namespace {

struct small_saxpy {
  static constexpr std::size_t n = 1024;
  float a = 0.5F;
  std::vector<float> xs = std::vector<float>(n, 1);
  std::vector<float> ys = std::vector<float>(n, 1);
};

template <class Launch>
void warm_launch(benchmark::State& state, const Launch& launch) {
  launch();
  while (state.KeepRunning()) launch();
}

void traced_lambda(benchmark::State& state) {
  small_saxpy p;
  const yoke::view x{p.xs};
  const yoke::view y{p.ys};
  warm_launch(state, [&] { yoke::parallel_for(small_saxpy::n, [&](auto i) { y[i] = p.a * x[i] + y[i]; }); });
}

void traced_once(benchmark::State& state) {
  small_saxpy p;
  const yoke::kernel saxpy{[](const yoke::i64& i, const yoke::f32& a, yoke::span<const float> x, yoke::span<float> y) {
    y[i] = a * x[i] + y[i];
  }};
  warm_launch(state, [&] { yoke::parallel_for(small_saxpy::n, saxpy(p.a, p.xs, p.ys)); });
}

void plain_tbb(benchmark::State& state) {
  small_saxpy p;
  warm_launch(state, [&] {
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, small_saxpy::n),
                      [a = p.a, x = p.xs.data(), y = p.ys.data()](const auto& part) {
                        for (std::size_t i = part.begin(); i < part.end(); ++i) y[i] = a * x[i] + y[i];
                      });
  });
}

void first_launch(benchmark::State& state, const char* text) {
  while (state.KeepRunning()) {
    FILE* output = popen(text, "r");
    if (output == nullptr) return state.SkipWithError("cannot start one_kernel");
    std::array<char, 32> line{};
    const bool printed = std::fgets(line.data(), line.size(), output) != nullptr;
    if (pclose(output) != 0 || !printed) return state.SkipWithError("one_kernel failed");
    state.SetIterationTime(std::strtod(line.data(), nullptr));
  }
}

void command(benchmark::State& state, const char* text) {
  while (state.KeepRunning()) {
    if (std::system(text) != 0) return state.SkipWithError("the command failed");
  }
}

BENCHMARK(traced_lambda)->Name("overhead/warm_lambda")->UseRealTime();
BENCHMARK(traced_once)->Name("overhead/warm_kernel")->UseRealTime();
BENCHMARK(plain_tbb)->Name("overhead/warm_tbb")->UseRealTime();
BENCHMARK_CAPTURE(first_launch, cold, "YOKE_CACHE_MB=0 " RUN_ONE_KERNEL)
    ->Name("overhead/first_launch")
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(first_launch, cached, RUN_ONE_KERNEL)
    ->Name("overhead/first_launch_cached")
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(command, run, RUN_ONE_KERNEL " >/dev/null")
    ->Name("overhead/whole_process")
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(command, compile, COMPILE_ONE_KERNEL)
    ->Name("overhead/compile_a_file")
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
