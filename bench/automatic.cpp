// `auto` beside the best single device, from 10³ to 10⁸ items.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <numeric>
#include <yoke/yoke.hpp>

#include "layer/layer.hpp"
#include "one_core_each.hpp"
#include "suite/race.hpp"

namespace {

/// `Rival` makes a kernel of its own for each, so that `auto` learns nothing from the others' launches.
template <int Rival>
yoke::report launch(std::int64_t items, int steps, yoke::view<float> x, yoke::view<float> y,
                    const yoke::options& settings) {
  const auto kernel = [&](auto i) {
    yoke::f32 value = x[i];
    for (int step = 0; step < steps; ++step) value = yoke::sqrt(value + 1.0F);
    y[i] = 0.5F * y[i] + value;
  };
  return yoke::parallel_for(items, kernel, settings);
}

double total(const suite::timings& seconds) { return std::reduce(seconds.begin(), seconds.end()); }

void compare(std::int64_t items, int steps, int rounds, bool apart, yoke::view<float> x, yoke::view<float> y) {
  const yoke::options host{.devices = "host"};
  const yoke::options device{.devices = "opencl:0"};
  const yoke::options automatic{.devices = "auto"};
  const std::array<std::function<void()>, 3> once{[&] { launch<0>(items, steps, x, y, host); },
                                                  [&] { launch<1>(items, steps, x, y, device); },
                                                  [&] { launch<2>(items, steps, x, y, automatic); }};
  const auto is_waiting = [](const yoke::omission& unused) { return unused.device == "opencl"; };
  while (std::ranges::any_of(launch<2>(items, steps, x, y, automatic).left_out, is_waiting)) {
  }

  launch<3>(items, steps, x, y, {.devices = "host,opencl:0"});
  if (apart) bench::pin_apart();

  // Each rival's turn is a batch of about 20 ms. A device that is far slower than the host need not go on.
  const std::vector<suite::timings> warming = suite::race(once, 3);
  const std::array first{suite::median(warming[0]), suite::median(warming[1])};
  const std::size_t best = first[0] < first[1] ? 0 : 1;
  const double batch = std::ceil(0.02 / first[best]);
  std::vector<std::function<void()>> batches;
  for (const std::size_t k : {std::size_t{2}, best, 1 - best}) {
    if (batches.size() == 2 && first[k] > 1.5 * first[best]) continue;
    batches.emplace_back([&, k] {
      for (auto left = static_cast<int>(batch); left > 0; --left) once[k]();
    });
  }
  suite::race(batches, 4);
  const std::vector<suite::timings> seconds = suite::race(batches, rounds);
  const suite::timings& single = total(seconds[1]) < total(seconds.back()) ? seconds[1] : seconds.back();
  const double microseconds = 1e6 / batch / rounds;
  fmt::print("| {} | {} | {:.1f} | {:.1f} | {:.3f} | {:.3f} | {:.1f} |\n", steps == 0 ? "memory" : "compute", items,
             microseconds * total(single), microseconds * total(seconds[0]), total(seconds[0]) / total(single),
             1 / suite::efficiency({&single, 1}, seconds[0]), first[1] / first[0]);
  std::fflush(stdout);
}

int run(int argc, char** argv) {
  CLI::App app("Times auto beside the best single device.");
  double gigabytes = 0;
  int rounds = 61;
  std::size_t most = 100'000'000;
  bool apart = false;
  app.add_flag("--apart", apart, "Give the host and a CPU's driver a core each, and let auto use both");
  app.add_option("--link", gigabytes, "Slow the device's copies to this many GB/s");
  app.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  app.add_option("--most-items", most);
  CLI11_PARSE(app, argc, argv);
  if (apart) {
    bench::use_one_thread_each();
    setenv("YOKE_CPU_DEVICES", "1", 1);
  }
  // The smallest launches would never make it look for a device.
  setenv("YOKE_BUILD_AFTER", "0", 1);
  if (gigabytes > 0) setenv("OPENCL_LAYERS", YOKE_TEST_LAYER, 1);
  yoke::testing::layer().link_bytes_per_second = 1e9 * gigabytes;

  std::vector<float> xs(most, 1);
  std::vector<float> ys(most, 1);
  fmt::print("| bound by | items | best device, µs | auto, µs | ratio | median ratio | opencl:0 over host |\n");
  fmt::print("|---|---|---|---|---|---|---|\n");
  for (const int steps : {0, 16}) {
    for (std::int64_t items = 1000; items <= std::ssize(xs); items *= 10) compare(items, steps, rounds, apart, xs, ys);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(run, argc, argv); }
