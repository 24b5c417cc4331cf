// What `auto` costs a whole program, exit included, where no device can help: with a CPU's OpenCL driver as it is, and
// with that driver posing as a GPU, which is then found out only by building kernels and trying them.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <yoke/cache.hpp>
#include <yoke/yoke.hpp>

#include "layer/layer.hpp"
#include "one_core_each.hpp"
#include "suite/race.hpp"

namespace {

/// Thirty kernels on one buffer.
void solve(int turns) {
  constexpr int kernels = 30;
  yoke::testing::layer().poses_as_gpu = true;
  yoke::buffer<float> values(1 << 20);
  for (int launch = 0; launch < turns * kernels; ++launch) {
    yoke::parallel_for(values.size(), [&](auto i) {
      yoke::f32 x = values[i];
      for (int k = 0; k < kernels + launch % kernels; ++k) x = x * x * 0.25F + 0.5F;
      values[i] = x;
    });
  }
}

int run(int argc, char** argv) {
  CLI::App app("Times a solver of 30 kernels under auto, beside the host alone. It clears Yoke's cache.");
  std::vector<int> lengths{10, 30, 100, 300};
  int rounds = 5;
  int turns = 0;
  app.add_option("--lengths", lengths, "In turns of the solver")->check(CLI::PositiveNumber);
  app.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  app.add_option("--solve", turns, "Only run the solver, for that many turns");
  CLI11_PARSE(app, argc, argv);
  if (turns > 0) {
    solve(turns);
    return 0;
  }

  setenv("LAYER", YOKE_TEST_LAYER, 1);
  setenv("POCL_KERNEL_CACHE", "0", 1);
  setenv("SOLVER", std::filesystem::read_symlink("/proc/self/exe").c_str(), 1);
  fmt::print("| turns | host, s | auto, over that | with a false GPU |\n|---|---|---|---|\n");
  for (const int length : lengths) {
    const auto first_run_on = [length](const char* variables) -> std::function<void()> {
      return [=] {
        yoke::clear_cache();
        if (std::system(fmt::format("{} \"$SOLVER\" --solve {}", variables, length).c_str()) != 0)
          throw std::runtime_error("the solver failed");
      };
    };
    const std::array rivals{first_run_on("YOKE_DEVICES=host"), first_run_on("YOKE_DEVICES=auto"),
                            first_run_on("YOKE_DEVICES=auto OPENCL_LAYERS=\"$LAYER\"")};
    const auto seconds = suite::race(rivals, rounds);
    const auto ratio = [&](std::size_t k) { return 1 / suite::efficiency({seconds.data(), 1}, seconds[k]); };
    fmt::print("| {} | {:.2f} | {:.3f} | {:.3f} |\n", length, suite::median(seconds[0]), ratio(1), ratio(2));
    std::fflush(stdout);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(run, argc, argv); }
