// A small launch on the first OpenCL device, with its data resident, beside the driver's own enqueue and clFinish.
// In a batch, the peer enqueues all its launches before it waits.

#include <fmt/format.h>

#include <CL/opencl.hpp>
#include <CLI/CLI.hpp>
#include <yoke/yoke.hpp>

#include "one_core_each.hpp"
#include "suite/race.hpp"

namespace {

constexpr std::size_t items = 1024;
constexpr int launches = 1000;

constexpr const char* source = R"(
kernel void in_place(global float* a) { a[get_global_id(0)] += 1; }
kernel void elsewhere(global float* a, global float* b) { b[get_global_id(0)] = a[get_global_id(0)] + 1; }
kernel void shift(global float* a, global float* b) { b[get_global_id(0)] = a[get_global_id(0) + 1] + 1; }
)";

template <class Launch>
std::function<void()> repeating(Launch launch) {
  return [launch] {
    for (int k = 0; k < launches; ++k) launch();
  };
}

int run(int argc, char** argv) {
  CLI::App app("Times a small launch on opencl:0 beside the driver's own cost.");
  int rounds = 51;
  app.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  setenv("YOKE_FORCE_COPIES", "1", 0);

  const cl::Device device = cl::Device::getDefault();
  const cl::Context context(device);
  const cl::CommandQueue queue(context, device);
  const cl::Program program(context, source, true);
  std::vector<float> zeros(items + 1);
  const cl::Buffer first(context, zeros.begin(), zeros.end(), false);
  const cl::Buffer second(context, zeros.begin(), zeros.end(), false);
  const auto by_hand = [&](const char* name) {
    cl::Kernel kernel(program, name);
    for (cl_uint k = 0; k < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++k) kernel.setArg(k, k == 0 ? first : second);
    return repeating([&, kernel] {
      queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, 256);
      queue.finish();
    });
  };

  cl::Kernel shift(program, "shift");
  const auto queued_by_hand = [&] {
    for (int k = 0; k < launches; ++k) {
      shift.setArg(0, k % 2 == 0 ? first : second);
      shift.setArg(1, k % 2 == 0 ? second : first);
      queue.enqueueNDRangeKernel(shift, cl::NullRange, items, 256);
    }
    queue.finish();
  };

  yoke::buffer<float> a(items + 1);
  yoke::buffer<float> b(items + 1);
  const yoke::options there{.devices = "opencl:0"};
  // Each item reads its neighbour's result, so these cannot be fused.
  const auto shifts = repeating([&] {
    yoke::parallel_for(items, [&](auto i) { b[i] = a[i + 1] + 1; }, there);
    std::swap(a, b);
  });
  const std::array<std::function<void()>, 6> rivals{
      by_hand("elsewhere"), repeating([&] { yoke::parallel_for(items, [&](auto i) { b[i] = a[i] + 1; }, there); }),
      by_hand("in_place"),  repeating([&] { yoke::parallel_for(items, [&](auto i) { a[i] += 1; }, there); }),
      queued_by_hand,       [&] { yoke::batch(shifts); }};
  suite::race(rivals, 5);
  const std::vector<suite::timings> seconds = suite::race(rivals, rounds);

  fmt::print("| {} | by hand, µs | Yoke, µs | ratio |\n|---|---|---|---|\n", device.getInfo<CL_DEVICE_NAME>());
  for (const std::size_t k : {0U, 2U, 4U}) {
    fmt::print("| {} | {:.1f} | {:.1f} | {:.2f} |\n",
               std::array{"a write elsewhere", "an update in place", "in a batch"}[k / 2],
               1e6 / launches * suite::median(seconds[k]), 1e6 / launches * suite::median(seconds[k + 1]),
               1 / suite::efficiency({&seconds[k], 1}, seconds[k + 1]));
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(run, argc, argv); }
