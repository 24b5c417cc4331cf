// Mandelbrot on the host and PoCL, one core each, shared out by Yoke and by StarPU. StarPU's CPU worker runs Yoke's
// SIMD code and its OpenCL worker runs suite.cl, so the two differ only in how they share the rows and move the data.

#include <fmt/format.h>
#include <starpu.h>

#include <CLI/CLI.hpp>
#include <array>
#include <fstream>

#include "one_core_each.hpp"
#include "suite/kernels.hpp"
#include "suite/race.hpp"

namespace {

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(fmt::format("StarPU cannot {}.", what));
}

class starpu_mandelbrot {
 public:
  starpu_mandelbrot(suite::mandelbrot& problem, int tasks)
      : problem_(problem), tiles_(static_cast<std::size_t>(tasks)) {
    require(starpu_init(nullptr) == 0 && starpu_opencl_worker_get_count() == 1, "start with an OpenCL worker");
    std::ifstream file(SUITE_CL);
    const std::string source = std::string(std::istreambuf_iterator<char>(file), {}) + R"(
      __kernel void tile(int side, int limit, float scale, OUT(int) steps) {
        mandelbrot(side, limit, scale, steps - get_global_offset(1) * side);
      })";
    require(starpu_opencl_load_opencl_from_string(source.c_str(), &program_, nullptr) == 0, "build the kernel");
    for (int k = 0; tile & part : tiles_) {
      part = {this, k * problem.side / tasks, (k + 1) * problem.side / tasks};
      ++k;
    }
    model_.type = STARPU_HISTORY_BASED;
    model_.symbol = "yoke_mandelbrot";
    starpu_codelet_init(&codelet_);
    codelet_.cpu_funcs[0] = on_cpu;
    codelet_.opencl_funcs[0] = on_opencl;
    codelet_.nbuffers = 1;
    codelet_.modes[0] = STARPU_W;
    codelet_.model = &model_;
    bench::pin_apart();
    starpu_execute_on_each_worker([](void* /*unused*/) { bench::pin_to_core(0); }, nullptr, STARPU_CPU);
    // Its idle workers spin, which would slow Yoke's turns.
    starpu_pause();
  }

  starpu_mandelbrot(const starpu_mandelbrot&) = delete;
  starpu_mandelbrot& operator=(const starpu_mandelbrot&) = delete;

  ~starpu_mandelbrot() {
    starpu_resume();
    starpu_opencl_unload_opencl(&program_);
    starpu_shutdown();
  }

  /// On the workers of the kinds in `where`, and until the result is in the problem's memory.
  void solve(int where) {
    starpu_resume();
    for (tile& part : tiles_) {
      const std::span steps = std::span(problem_.steps).subspan(items(part.first), items(part.last - part.first));
      starpu_vector_data_register(&part.data, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(steps.data()),
                                  static_cast<std::uint32_t>(steps.size()), sizeof(int));
      // Results go home as each task ends.
      starpu_data_set_wt_mask(part.data, 1U << STARPU_MAIN_RAM);
      starpu_task* task = starpu_task_create();
      task->cl = &codelet_;
      task->where = where;
      task->handles[0] = part.data;
      task->cl_arg = &part;
      require(starpu_task_submit(task) == 0, "submit a task");
    }
    starpu_task_wait_for_all();
    for (const tile& part : tiles_) starpu_data_unregister(part.data);
    starpu_pause();
  }

 private:
  struct tile {
    starpu_mandelbrot* owner = nullptr;
    int first = 0;
    int last = 0;
    starpu_data_handle_t data = nullptr;
  };

  [[nodiscard]] std::size_t items(int rows) const {
    return static_cast<std::size_t>(rows) * static_cast<std::size_t>(problem_.side);
  }

  static void on_cpu(void** /*buffers*/, void* argument) {
    const tile& part = *static_cast<tile*>(argument);
    solve_rows(part.owner->problem_, part.first, part.last, {.devices = "host"});
  }

  static void on_opencl(void** buffers, void* argument) {
    const tile& part = *static_cast<tile*>(argument);
    const suite::mandelbrot& p = part.owner->problem_;
    cl_kernel kernel = nullptr;
    cl_command_queue queue = nullptr;
    starpu_opencl_load_kernel(&kernel, &queue, &part.owner->program_, "tile", 0);
    const std::uintptr_t steps = STARPU_VECTOR_GET_DEV_HANDLE(buffers[0]);
    clSetKernelArg(kernel, 0, sizeof p.side, &p.side);
    clSetKernelArg(kernel, 1, sizeof p.limit, &p.limit);
    clSetKernelArg(kernel, 2, sizeof p.scale, &p.scale);
    clSetKernelArg(kernel, 3, sizeof steps, &steps);
    const std::array<std::size_t, 2> offset{0, static_cast<std::size_t>(part.first)};
    const std::array size{static_cast<std::size_t>(p.side), static_cast<std::size_t>(part.last - part.first)};
    clEnqueueNDRangeKernel(queue, kernel, 2, offset.data(), size.data(), nullptr, 0, nullptr, nullptr);
    clFinish(queue);
    starpu_opencl_release_kernel(kernel);
  }

  suite::mandelbrot& problem_;
  std::vector<tile> tiles_;
  starpu_opencl_program program_{};
  starpu_perfmodel model_{};
  starpu_codelet codelet_{};
};

int run(int argc, char** argv) {
  CLI::App app("Prints a row: policy, tasks, then for Yoke and for StarPU the time, efficiency and speed-up.");
  std::string policy = "eager";
  int tasks = 64;
  double size = 2;
  int rounds = 21;
  app.add_option("policy", policy, "StarPU's")->check(CLI::IsMember({"eager", "lws", "dmda"}));
  app.add_option("tasks", tasks)->check(CLI::Range(1, 1024));
  app.add_option("--size", size, "Multiplies the work")->check(CLI::Range(0.25, 16.0));
  app.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  bench::use_one_thread_each();
  setenv("STARPU_SCHED", policy.c_str(), 1);
  // Rows differ so much in cost that dmda's model would otherwise discard its timings, and never be ready.
  setenv("STARPU_HISTORY_MAX_ERROR", "100000", 1);
  for (const char* name :
       {"STARPU_OPENCL_ON_CPUS", "STARPU_NOPENCL", "STARPU_NCPU", "STARPU_CALIBRATE", "STARPU_SILENT"})
    setenv(name, "1", 1);

  suite::mandelbrot problem(size);
  std::vector<std::function<void()>> launches;
  for (const char* devices : {"host", "opencl:0", "host,opencl:0"})
    launches.emplace_back([&problem, devices] { solve(problem, {.devices = devices}); })();
  const std::vector<int> expected = problem.steps;
  starpu_mandelbrot peer(problem, tasks);
  for (const int where : std::array<int, 3>{STARPU_CPU, STARPU_OPENCL, STARPU_CPU | STARPU_OPENCL}) {
    std::ranges::fill(problem.steps, 0);
    peer.solve(where);
    require(problem.steps == expected, "compute the same picture");
  }

  launches.emplace_back([&peer] { peer.solve(STARPU_CPU | STARPU_OPENCL); });
  suite::race(launches, 3);
  const std::vector<suite::timings> seconds = suite::race(launches, rounds);
  fmt::print("| `{}` | {} |", policy, tasks);
  const std::span alone = std::span(seconds).first(2);
  for (const suite::timings& together : std::span(seconds).last(2)) {
    fmt::print(" {:.1f} | {:.3f} | {:.2f} |", 1e3 * suite::median(together), suite::efficiency(alone, together),
               suite::efficiency(alone.first(1), together));
  }
  fmt::print("\n");
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(run, argc, argv); }
