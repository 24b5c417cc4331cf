// Launches on a simulated H100, by its virtual clock. The host's part in each time is real.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <yoke/yoke.hpp>

#include "accelerator/host_copies.hpp"
#include "simulated/simulated_gpu.hpp"
#include "simulated/virtual_clock.hpp"

namespace {

using namespace yoke::testing;
using yoke::support::clock;

const yoke::options on_gpu{.devices = "simulated"};

/// The median of several rounds, after as many to warm up.
template <class Work>
double seconds_of(int rounds, const Work& work) {
  std::vector<double> seconds;
  for (int k = -rounds; k < rounds; ++k) {
    const clock::time_point began = clock::now();
    work();
    if (k >= 0) seconds.push_back(yoke::support::seconds_between(began, clock::now()));
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

void small_launches(simulated_gpu& gpu) {
  constexpr int batch = 1000;
  yoke::buffer<float> values(1024);
  const auto microseconds_on = [&](const yoke::options& settings) {
    return 1e6 / batch * seconds_of(51, [&] {
             for (int k = 0; k < batch; ++k) yoke::parallel_for(1024, [&](auto i) { values[i] += 1.0F; }, settings);
           });
  };
  fmt::print("| A small launch, whole | {:.2f} µs |\n", microseconds_on(on_gpu));
  const gpu_model real = gpu.model;
  gpu.model.gap_seconds = gpu.model.latency_seconds = 0;
  gpu.model.memory_rate = gpu.model.float_rate = gpu.model.integer_rate = gpu.model.long_rate = INFINITY;
  fmt::print("| Yoke's own time in it | {:.2f} µs |\n", microseconds_on(on_gpu));
  gpu.model = real;
}

void update_in_place() {
  constexpr std::int64_t items = 1 << 26;
  yoke::buffer<float> a(items);
  yoke::buffer<float> b(items);
  const double elsewhere = seconds_of(5, [&] { yoke::parallel_for(items, [&](auto i) { b[i] = a[i] + 1; }, on_gpu); });
  const double in_place = seconds_of(5, [&] { yoke::parallel_for(items, [&](auto i) { a[i] = a[i] + 1; }, on_gpu); });
  fmt::print("| An update in place, over a write elsewhere | {:.3f} |\n", in_place / elsewhere);
}

void streaming(const simulated_gpu& gpu, double host_speed) {
  constexpr std::int64_t items = 1 << 27;
  constexpr double bytes = 4.0 * items;
  std::vector<float> as(items, 1);
  std::vector<float> bs(items, 2);
  std::vector<float> cs(items, 3);
  const yoke::view a{as};
  const yoke::view b{bs};
  const yoke::view c{cs};
  set_host_speed(host_speed);
  const yoke::ir::strided_set all{reinterpret_cast<std::intptr_t>(as.data()), 4 * yoke::ir::wide{items}};
  const double copying = seconds_of(3, [&] {
    yoke::devices::copy_runs(all, yoke::devices::host_image::in_place(all), {reinterpret_cast<std::byte*>(cs.data())});
  });
  const auto percent = [&](double arrays_one_way, const auto& launch) {
    return 100 * arrays_one_way * bytes / seconds_of(3, launch) / gpu.model.pinned_rate;
  };
  fmt::print("| Streaming from a host that copies {:.0f} GB/s: a sum; a triad; a fill | {:.0f}%; {:.0f}%; {:.0f}% |\n",
             1e-9 * bytes / copying,
             percent(1, [&] { return yoke::parallel_reduce(items, yoke::sum, [&](auto i) { return a[i]; }, on_gpu); }),
             percent(2, [&] { yoke::parallel_for(items, [&](auto i) { c[i] = a[i] + 3 * b[i]; }, on_gpu); }),
             percent(1, [&] { yoke::parallel_for(items, [&](auto i) { c[i] = 1; }, on_gpu); }));
  set_host_speed(1);
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times launches on a simulated H100.");
  std::vector<double> host_speeds{1, 2, 4};
  app.add_option("--host-speeds", host_speeds, "For streaming: how many times as fast the host shall seem")
      ->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  simulated_gpu& gpu = add_simulated_gpu({});
  fmt::print("| Simulated H100 | |\n|---|---|\n");
  small_launches(gpu);
  update_in_place();
  for (const double speed : host_speeds) streaming(gpu, speed);
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
